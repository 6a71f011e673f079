#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_difference(const Step& step, Planner& planner) {
  const Pixel other = other_picture(step, planner);
  Pixel& pixel = planner.pixel();
  combine_colors(pixel, other, [&](Value a, Value b) {
    if (other.sample() == pixel.sample()) return planner.program().distance(a, b);
    return pixel.from_level(magnitude(pixel.level(a) - pixel.level(b)));
  });
}

}  // namespace

Operator define_difference() {
  return {
      .name = "difference",
      .summary = "Gives the absolute difference from another picture.",
      .details = "Each colour value v becomes abs(v − other). The result equals cv::absdiff.",
      .alpha = other_alpha_is_ignored,
      .example = "difference($other)",
      .parameters = {other_parameter(
          "The picture to compare with, which must have the same size.")},
      .second = SecondPicture::colors,
      .lower = lower_difference,
  };
}

}  // namespace detail

Pipeline difference(const ImageArgument& other) {
  return detail::single_step("difference", {detail::argument(other)});
}

}  // namespace pixfuse
