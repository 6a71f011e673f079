#include "ops/reshaping.hpp"
#include "ops/warping.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_remap(const Step& step, Planner& planner) {
  const Pixel columns = second_picture(step, "map", planner);
  const Pixel rows = step.has("y") ? second_picture(step, "y", planner) : columns;
  if (const std::size_t wanted = step.has("y") ? 1 : 2;
      columns.channels().size() != wanted || rows.channels().size() != wanted) {
    fail(ErrorCode::format_mismatch,
         "remap: it takes one map of two channels, or two of one each, but {} is {}",
         columns.channels().size() != wanted ? "map" : "y",
         to_string((columns.channels().size() != wanted ? columns : rows).format()));
  }
  planner.add_value_function(
      [map = columns.domain, y = rows.domain](const Item& item, ItemValues& values) {
        const Size size = values.size_of(map);
        const Size other = values.size_of(y);
        if (other == size || !item.knows_sizes()) return true;
        fail(ErrorCode::invalid_argument, "remap: y is {}x{}, but map is {}x{}", other.width,
             other.height, size.width, size.height);
      });
  Warp warp = warp_of(step, planner);
  warp.mapping.kind = math::Mapping::Kind::maps;
  planner.remap(warp, columns, rows);
}

}  // namespace

Operator define_remap() {
  return {
      .name = "remap",
      .summary = "Reads each pixel from the position that a map of coordinates gives.",
      .details =
          "The result has the map's size, and each pixel of the map holds the input position to "
          "read. As in OpenCV, positions are measured in pixels, so a map is usually f32. A NaN "
          "counts as a position far to the left of the picture, or far above it. Interpolation is "
          "the same as in warp_affine.",
      .alpha = alpha_weights_color,
      .example = "remap(convert(f32) | map(gray = x + 3 * sin(y / 5), a = y))",
      .parameters = with_interpolation(
          {{"map", Parameter::Kind::image,
            "The picture of positions to read: two channels for column and row, or one channel of "
            "columns if y is given.",
            true, true},
           {"y", Parameter::Kind::image,
            "A one-channel picture of the rows to read, for use when map holds only the columns.",
            true}}),
      .check = check_fill,
      .lower = lower_remap,
  };
}

}  // namespace detail

Pipeline remap(const ImageArgument& map, const RemapOptions& options) {
  return detail::bordered_step("remap",
                               {detail::argument(map), detail::argument(options.y),
                                static_cast<int>(options.filter), detail::argument(options.color)},
                               options);
}

}  // namespace pixfuse
