#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <pixfuse/view.hpp>

#include "plan/program.hpp"
#include "plan/sample_math.hpp"

namespace pixfuse::detail {

inline constexpr int max_box_radius = 16384;

/// The mean of a square window.
///
/// Integer sums are exact. Floats are summed down each column of the window, then across the
/// column sums. Each of those sums of n values is split into runs by the set bits of n, shortest
/// first; a run is summed as a balanced tree, and the runs are added in order.
struct BoxFilter {
  int radius = 1;  ///< At least 1.
  math::Edge border = math::Edge::replicate;
  std::int32_t border_value = 0;  ///< In every channel, encoded as an immediate.
  bool weighted = false;          ///< Colour is Σca / Σa.

  /// What float sums are divided by: the sum of a window of ones, as an opaque alpha has it. The
  /// planner sets it.
  float float_area = 0;

  [[nodiscard]] int window() const { return 2 * radius + 1; }
  [[nodiscard]] std::int64_t area() const { return std::int64_t{window()} * window(); }
  /// Whether an integer sum, with room to round it and to make it positive, stays below 2^31.
  [[nodiscard]] bool sums_fit_31_bits(Sample sample) const;
  /// The float sum of `window()` copies of `value`.
  [[nodiscard]] float line_sum(float value) const;
};

/// One pass over memory: input -> `load` -> work pixels -> skeleton -> `store` -> output.
/// Without a filter the skeleton is a map, `load` does all the work and `store` is the identity.
struct Stage {
  Format input;
  Format work;
  Format output;
  Program load;
  std::optional<BoxFilter> box;
  Program store;
  std::vector<std::string> steps;  ///< For `explain`.

  /// How far from an output pixel its inputs may lie.
  [[nodiscard]] int halo() const { return box ? box->radius : 0; }
};

/// At least one stage. Each reads what the one before wrote.
using Plan = std::vector<Stage>;

/// How far from an output pixel the first stage's inputs may lie.
std::int64_t total_halo(std::span<const Stage> stages);

/// The same, if rows that near are all that an output row depends on, so that a band can be run as
/// a picture of its own.
std::optional<std::int64_t> local_halo(std::span<const Stage> stages);

/// A stage that copies pixels.
Stage copy_stage(Format format);

/// Whether writing the output could destroy input that is still to be read.
bool needs_copy_of_input(std::span<const Stage> stages, const View& input, const View& output);

/// What a filtering stage does to each channel, as a stage on gray, if it treats all alike and
/// apart. Planar images then need not be interleaved.
std::optional<Stage> stage_for_each_plane(const Stage& stage);

}  // namespace pixfuse::detail
