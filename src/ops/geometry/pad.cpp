#include <algorithm>

#include "ops/reshaping.hpp"

namespace pixfuse {
namespace detail {
namespace {

constexpr std::array pad_sides{"all", "left", "top", "right", "bottom"};

void check_pad(const Step& step) {
  check_fill(step);
  if (std::ranges::none_of(pad_sides, [&](const char* side) { return step.has(side); }))
    fail(ErrorCode::invalid_pipeline, "pad: it needs a width, as in pad(10) or pad(left=10)");
}

void lower_pad(const Step& step, Planner& planner) {
  const Padding padding = padding_of(step, planner, neighbourhood(step, planner));
  planner.reshape(per_item(step, [padding](const Step& own, Size picture) {
    const auto side = [&](std::string_view name) { return number_or(own, name, "all"); };
    const double left = side("left");
    const double top = side("top");
    return padded(padding, static_cast<int>(left), static_cast<int>(top),
                  checked_size(own, left + picture.width + side("right"),
                               top + picture.height + side("bottom")));
  }));
}

Parameter pad_side(std::string_view name) {
  return {name,
          Parameter::Kind::whole_number,
          "The number of pixels added on this side. It overrides the argument all.",
          false,
          false,
          0,
          max_side};
}

}  // namespace

Operator define_pad() {
  return {
      .name = "pad",
      .summary = "Adds a border around the picture.",
      .details =
          "The picture grows by the given number of pixels on each side, and the new pixels come "
          "from the border mode or from color. The result equals OpenCV's copyMakeBorder.",
      .alpha =
          "Treated like any other channel. A color without alpha is opaque, and a color with alpha "
          "adds alpha to the picture.",
      .example = "pad(4, color=white)",
      .parameters =
          with_border({{"all", Parameter::Kind::whole_number,
                        "The number of pixels added on every side that isn't given its own number.",
                        true, false, 0, max_side, Number(0)},
                       pad_side("left"),
                       pad_side("top"),
                       pad_side("right"),
                       pad_side("bottom"),
                       fill_parameter()}),
      .is_geometry = true,
      .check = check_pad,
      .lower = lower_pad,
  };
}

}  // namespace detail

Pipeline pad(const PadOptions& options) {
  using detail::argument;
  return detail::bordered_step(
      "pad",
      {argument(options.all), argument(options.left), argument(options.top),
       argument(options.right), argument(options.bottom), argument(options.color)},
      options);
}

}  // namespace pixfuse
