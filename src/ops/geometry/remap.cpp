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
      .summary = "Takes each pixel from the place that another picture gives.",
      .details =
          "The result has the map's size. Its samples count pixels, as in OpenCV, so they are "
          "usually f32. A NaN lies far before the picture. It reads between pixels as warp_affine "
          "does.",
      .alpha = alpha_weights_color,
      .example = "remap(convert(f32) | map(gray = x + 3 * sin(y / 5), a = y))",
      .parameters = with_interpolation(
          {{"map", Parameter::Kind::image,
            "Each pixel's column and row, as two channels; or only its column.", true, true},
           {"y", Parameter::Kind::image, "The rows, if the map has only the columns.", true}}),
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
