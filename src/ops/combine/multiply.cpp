#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_multiply(const Step& step, Planner& planner) {
  const Pixel other = matching_picture(step, "other", planner);
  Pixel& pixel = planner.pixel();
  combine_colors(pixel, other, [&](Value a, Value b) {
    return pixel.from_level(pixel.level(a) * pixel.share(b));
  });
}

}  // namespace

Operator define_multiply() {
  return {
      .name = "multiply",
      .summary = "Multiplies by another picture's colour.",
      .details = "Full scale counts as 1. On 8 bits it equals cv::multiply with a scale of 1/255.",
      .alpha = other_alpha_is_ignored,
      .example = "multiply(gradient)",
      .parameters = {other_parameter("What it is multiplied by.")},
      .lower = lower_multiply,
  };
}

}  // namespace detail

Pipeline multiply(const ImageArgument& other) {
  return detail::single_step("multiply", {detail::argument(other)});
}

}  // namespace pixfuse
