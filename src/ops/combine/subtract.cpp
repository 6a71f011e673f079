#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_subtract(const Step& step, Planner& planner) {
  const Pixel other = other_picture(step, planner);
  Pixel& pixel = planner.pixel();
  combine_colors(pixel, other, [&](Value a, Value b) {
    if (other.sample() == pixel.sample()) return planner.program().subtract(a, b);
    return pixel.from_level(pixel.level(a) - pixel.level(b));
  });
}

}  // namespace

Operator define_subtract() {
  return {
      .name = "subtract",
      .summary = "Subtracts another picture's colour.",
      .details =
          "The other picture is subtracted channel by channel. Integer results saturate, and equal "
          "cv::subtract.",
      .alpha = other_alpha_is_ignored,
      .example = "subtract(box_blur(3))",
      .parameters = {other_parameter("The picture to subtract, which must have the same size.")},
      .second = SecondPicture::colors,
      .lower = lower_subtract,
  };
}

}  // namespace detail

Pipeline subtract(const ImageArgument& other) {
  return detail::single_step("subtract", {detail::argument(other)});
}

}  // namespace pixfuse
