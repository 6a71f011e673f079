#include "ops/color/spaces.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_from_hsv(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  require_three_channels(step, pixel);
  const auto [h, s, v] = pixel.rgb_shares();
  pixel.set_shares(rgb_from_hue(h * 6, v, s * v));
  pixel.leave_space(ColorSpace::hsv);
}

}  // namespace

Operator define_from_hsv() {
  return {
      .name = "from_hsv",
      .summary = "Converts hue, saturation and value to RGB.",
      .details =
          "This step is the inverse of to_hsv. Hue wraps around at full scale. The result is "
          "within 1e-4 of OpenCV's conversion in floats.",
      .alpha = alpha_is_kept,
      .example = "to_hsv | from_hsv",
      .lower = lower_from_hsv,
  };
}

}  // namespace detail

Pipeline from_hsv() {
  return detail::single_step("from_hsv");
}

}  // namespace pixfuse
