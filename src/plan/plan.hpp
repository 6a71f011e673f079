#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <pixfuse/view.hpp>

#include "plan/program.hpp"
#include "plan/table_math.hpp"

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

using NamedViews = std::map<std::string, View>;

/// An index into a plan's pictures.
using PictureId = int;
inline constexpr PictureId no_picture = -1;

class Table;

/// Something that stages read or write.
struct Picture {
  enum class Kind {
    input,
    named,
    output,
    blank,  ///< Only a size.
    table,
    scratch,
  };
  /// A 4:2:0 view is two pictures: gray, and one of half the size with Cb and Cr as its two slots.
  enum class Part { whole, luma, chroma };

  Kind kind;
  Format format;  ///< As the caller knows it. Stages see `stage_format`.
  /// An earlier picture that it has the size of, or half of if it is chroma. Without one it has
  /// `width` and `height`, or else the size of the caller's view.
  PictureId like = no_picture;
  std::int32_t width = 0;
  std::int32_t height = 0;
  Part part = Part::whole;
  std::string name = {};
  std::shared_ptr<const Table> table = {};

  [[nodiscard]] bool is_callers() const { return kind <= Kind::output; }
  /// The same bits, in the types that programs have.
  [[nodiscard]] Format stage_format() const;
};

/// A view for each of a plan's pictures. Blank ones have no data, nor has scratch at first.
using Views = std::vector<View>;

/// What a stage may have. The kernels' arguments have room for as many.
inline constexpr int most_lookups = 6;
inline constexpr int most_fetched = 17;

using Lookup = std::array<std::uint8_t, 256>;

/// One pass over memory: source -> `load` -> work pixels -> skeleton -> `store` -> target.
/// Without a filter, `load` does all the work and `store` is the identity. The skeleton is then a
/// map; or with a measurement a reduction, whose target is a row of bytes that holds doubles; or a
/// tabulation, which makes a table from such a row or, for clahe, from the work pixels.
struct Stage {
  PictureId source = no_picture;  ///< It gives the stage its size.
  PictureId other = no_picture;   ///< Read in step with the source. Only in a map or a reduction.
  std::vector<PictureId> fetched;
  PictureId target = no_picture;
  Format input;
  Format work;
  Format output;
  Program load;
  std::optional<BoxFilter> box;
  std::optional<Measurement> measurement;
  std::optional<math::Tabulation> tabulation;
  Program store;
  std::vector<Lookup> lookups;
  /// The programs before lookups took the place of any instructions. The reference runs these.
  Program literal_load;
  Program literal_store;
  std::vector<std::string> steps;  ///< For `explain`.

  [[nodiscard]] bool is_map() const { return !box && !measurement && !tabulation; }
  /// How far from an output pixel the source's pixels may lie.
  [[nodiscard]] int halo() const { return box ? box->radius : 0; }
  [[nodiscard]] int value_count() const {
    return measurement ? measurement->values_per_slot * channel_count(work) : 0;
  }
  /// The 64-bit totals that a measurement keeps for each slot.
  [[nodiscard]] int cells_per_slot() const;
  /// In how many ways it reads a picture.
  [[nodiscard]] int reads(PictureId picture) const;
};

/// Two pictures that must have one size.
struct SizeCheck {
  PictureId second;
  PictureId own;
  std::string role;  ///< What an error calls the second.
};

struct Plan {
  std::vector<Picture> pictures;
  std::vector<Stage> stages;  ///< At least one, and each after those that write what it reads.
  std::vector<SizeCheck> size_checks;
  PictureId result = no_picture;        ///< The output, or its luma.
  Layout layout = Layout::interleaved;  ///< That of a new image for it.
  int value_count = 0;                  ///< If the output is numbers.
  bool stays_premultiplied = false;     ///< As the result's `Pixel` has it.

  [[nodiscard]] Format output_format() const { return pictures[result].format; }
  /// What errors call a picture of the caller's.
  [[nodiscard]] std::string role(PictureId picture) const;
  /// Whether a stage's source is the target of the one before, and nothing else reads that. It can
  /// then be made a strip at a time.
  [[nodiscard]] bool follows_on(std::size_t stage) const;
  /// False for a table that lookups have taken the place of.
  [[nodiscard]] bool is_fetched(PictureId picture) const;
  /// Whether no stage after this one reads the picture.
  [[nodiscard]] bool is_spent(PictureId picture, std::size_t stage) const;
};

/// Whether `test` holds for each view that the caller gave.
template <class Test>
bool all_callers_views(const Plan& plan, const Views& views, const Test& test) {
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (plan.pictures[i].is_callers() && !test(views[i])) return false;
  }
  return true;
}

/// How far from an output pixel the first stage's inputs may lie.
std::int64_t total_halo(std::span<const Stage> stages);

/// The same, if rows that near are all that an output row depends on, so that a band can be run as
/// a picture of its own.
std::optional<std::int64_t> local_halo(const Plan& plan);

/// A stage that copies pixels, from picture 0 to picture 1.
Stage copy_stage(Format format);

/// Whether writing the output could destroy pixels of an input that are still to be read.
/// `in_strips` says that stages which follow on run at the same time.
bool needs_copy(const Plan& plan, const Views& views, PictureId input, bool in_strips);

/// What a filtering stage does to each channel, as a stage on gray, if it treats all alike and
/// apart. Planar images then need not be interleaved.
std::optional<Stage> stage_for_each_plane(const Stage& stage);

}  // namespace pixfuse::detail
