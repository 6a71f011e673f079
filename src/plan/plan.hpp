#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <pixfuse/view.hpp>

#include "plan/measure_math.hpp"
#include "plan/program.hpp"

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

inline constexpr int max_bins = 65536;

/// Numbers for each slot of the work pixels, slot after slot.
struct Measurement {
  math::Statistic statistic;
  int values_per_slot = 1;  ///< A histogram's bins.
};

/// A second picture, of the input's size, that a stage's load program reads.
struct NamedInput {
  std::string name;
  Format format;
};

using NamedViews = std::map<std::string, View>;

/// Whether `test` holds for each of a run's views.
template <class Test>
bool all_views(const View& input, const View& output, const NamedViews& named, const Test& test) {
  return test(input) && test(output) &&
         std::ranges::all_of(named, test, &NamedViews::value_type::second);
}

/// One pass over memory: input -> `load` -> work pixels -> skeleton -> `store` -> output.
/// Without a filter, `load` does all the work and `store` is the identity. The skeleton is then a
/// map, or with a measurement a reduction, whose output is a row of bytes that holds doubles.
struct Stage {
  Format input;
  Format work;
  Format output;
  Program load;
  std::optional<BoxFilter> box;
  std::optional<Measurement> measurement;
  std::optional<NamedInput> other;  ///< Never with a filter.
  Program store;
  std::vector<std::string> steps;  ///< For `explain`.

  /// How far from an output pixel its inputs may lie.
  [[nodiscard]] int halo() const { return box ? box->radius : 0; }
  [[nodiscard]] int value_count() const {
    return measurement ? measurement->values_per_slot * channel_count(work) : 0;
  }
  /// The 64-bit totals that a measurement keeps for each slot.
  [[nodiscard]] int cells_per_slot() const;
  /// What errors call the output.
  [[nodiscard]] const char* output_role() const { return measurement ? "values" : "output"; }
  /// Null if there is none.
  [[nodiscard]] const View* other_in(const NamedViews& named) const {
    return other ? &named.at(other->name) : nullptr;
  }
};

/// At least one stage. Each reads what the one before wrote, and only the last may measure.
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
