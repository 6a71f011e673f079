#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_subtract(const Step& step, Planner& planner) {
  const Pixel other = matching_picture(step, "other", planner);
  Pixel& pixel = planner.pixel();
  combine_colors(pixel, other, [&](Value a, Value b) { return planner.program().subtract(a, b); });
}

}  // namespace

Operator define_subtract() {
  return {
      .name = "subtract",
      .summary = "Takes away another picture's colour.",
      .details = "Integers saturate, and equal cv::subtract.",
      .alpha = other_alpha_is_ignored,
      .example = "subtract(box_blur(3))",
      .parameters = {other_parameter("What is taken away.")},
      .lower = lower_subtract,
  };
}

}  // namespace detail

Pipeline subtract(const ImageArgument& other) {
  return detail::single_step("subtract", {detail::argument(other)});
}

}  // namespace pixfuse
