#include <cmath>
#include "ops/color/spaces.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_hue(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.require_picture();
  if (!pixel.has_color()) return;
  const Real turn = planner.number(
      per_item(step, [](const Step& own) { return std::fmod(own.number("degrees"), 360) / 60; }));
  const auto [sixths, value, chroma] =
      hue_value_chroma(pixel.rgb_levels(), is_unsigned(pixel.sample()));
  pixel.set_levels(rgb_from_hue(sixths + turn, value, chroma));
}

}  // namespace

Operator define_hue() {
  return {
      .name = "hue",
      .summary = "Rotates colours around the colour wheel.",
      .details =
          "The angle is added to each pixel's HSV hue, so 120 turns red into green. The result is "
          "within 1 of the same rotation done with OpenCV in floats. A gray picture is unchanged.",
      .alpha = alpha_is_kept,
      .example = "hue(30)",
      .parameters = {{.name = "degrees",
                      .kind = Parameter::Kind::number,
                      .help = "The angle that is added to the hue, in degrees.",
                      .positional = true,
                      .required = true}},
      .lower = lower_hue,
  };
}

}  // namespace detail

Pipeline hue(const Number& degrees) {
  return detail::single_step("hue", {degrees});
}

}  // namespace pixfuse
