#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <pixfuse/named_input.hpp>
#include <pixfuse/view.hpp>

#include "image/region.hpp"
#include "ir/filters.hpp"
#include "ir/outcome.hpp"
#include "ir/program.hpp"
#include "math/table.hpp"
#include "plan/resizing.hpp"

namespace pixfuse::detail {

inline constexpr int max_bins = 65536;

/// Numbers for each slot of the work pixels, slot after slot.
struct Measurement {
  math::Statistic statistic;
  int values_per_slot = 1;  ///< A histogram's bins.
};

using NamedViews = std::map<std::string, NamedInput>;

/// An index into a plan's pictures.
using PictureId = int;
inline constexpr PictureId no_picture = -1;

/// Something that stages read or write.
struct Picture {
  enum class Kind {
    input,
    named,
    output,
    blank,  ///< Only a size.
    table,
    scratch,
    subview,  ///< A part of `base`, where it lies.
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
  std::shared_ptr<const ConstantTable> table = {};
  PictureId base = no_picture;
  Region region = {};
  bool holds_numbers = false;     ///< As a row of bytes, which may be longer than an image's.
  bool has_8_bit_levels = false;  ///< Of a named input, as its metadata says.

  [[nodiscard]] bool is_callers() const { return kind <= Kind::output; }
  /// The same bits, in the types that programs have.
  [[nodiscard]] Format stage_format() const;
};

/// A view for each of a plan's pictures. Blank ones have no data, nor have scratch and
/// subviews at first.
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
  PictureId source = no_picture;
  /// Read in step with the source by a map or a reduction, and with the target by a filter's store.
  PictureId other = no_picture;
  std::vector<PictureId> fetched;
  std::vector<PictureId> maps;   ///< The columns and rows that a warp reads.
  std::vector<PictureId> bases;  ///< Of those of all these that are framed.
  PictureId target = no_picture;
  Format input;
  Format work;
  Format result;  ///< Of the pixels that `store` reads.
  Format output;
  Program load;
  std::optional<Filter> filter;
  Size size;                     ///< Of the filter's result, unless that is the source's.
  std::optional<Region> region;  ///< What is stored of that result, unless all is, as it lies.
  std::optional<Measurement> measurement;
  std::optional<math::Tabulation> tabulation;
  Program store;
  std::vector<Lookup> lookups;
  /// The programs before lookups took the place of any instructions. The reference runs these.
  Program literal_load;
  Program literal_store;
  std::vector<std::string> steps;  ///< For `explain`.

  [[nodiscard]] bool is_map() const { return !filter && !measurement && !tabulation; }
  /// Null unless the filter is of this kind.
  template <class Kind>
  [[nodiscard]] const Kind* filter_as() const {
    return filter ? std::get_if<Kind>(&*filter) : nullptr;
  }
  [[nodiscard]] const Neighbourhood& around() const { return neighbourhood_of(*filter); }
  /// How many rows from a result's own the source's may lie, if the filter is local.
  [[nodiscard]] int halo() const { return filter ? around().radius_y : 0; }
  /// The picture in which its programs count their positions.
  [[nodiscard]] PictureId domain() const { return filter ? target : source; }
  [[nodiscard]] Size result_size(const View& source_view) const {
    return size.width > 0 ? size : Size{source_view.width, source_view.height};
  }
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
  Outcome outcome;
  bool depends_on_size =
      false;  ///< Whether it holds only for inputs of the sizes that it was given.
  /// Set if that is only by the weights of one filter, which stretches the input to a fixed size.
  std::optional<Resizing> resizing;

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

/// Points the views of the subviews that a stage reads into those of their bases.
void place_subviews(const Plan& plan, const Stage& stage, Views& views);

/// How far from an output pixel the first stage's inputs may lie.
std::int64_t total_halo(std::span<const Stage> stages);

/// Whether each filter copies whole pixels, and mixes none.
bool only_moves_pixels(const Plan& plan);

/// Whether the pixels that near, and tables, are all that a result depends on.
bool reads_only_nearby(const Plan& plan);

/// That halo, if rows that near are all that an output row depends on, so that a strip can be run
/// as a picture of its own.
std::optional<std::int64_t> local_halo(const Plan& plan);

/// A stage that copies pixels, from picture 0 to picture 1.
Stage copy_stage(Format format);

/// Whether writing the output could destroy pixels of an input that are still to be read.
/// `in_strips` says that stages which follow on run at the same time.
bool needs_copy(const Plan& plan, const Views& views, PictureId input, bool in_strips);

/// What a box filter's stage does to each channel, as a stage on gray, if it treats all alike and
/// apart. Planar images then need not be interleaved.
std::optional<Stage> stage_for_each_plane(const Stage& stage);

}  // namespace pixfuse::detail
