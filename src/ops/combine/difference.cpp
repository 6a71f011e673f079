#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_difference(const Step& step, Planner& planner) {
  const Pixel other = matching_picture(step, "other", planner);
  Pixel& pixel = planner.pixel();
  combine_colors(pixel, other, [&](Value a, Value b) { return planner.program().distance(a, b); });
}

}  // namespace

Operator define_difference() {
  return {
      .name = "difference",
      .summary = "Gives how far each colour channel is from another picture's.",
      .details = "It equals cv::absdiff.",
      .alpha = other_alpha_is_ignored,
      .example = "difference($other)",
      .parameters = {other_parameter("The picture to compare with.")},
      .lower = lower_difference,
  };
}

}  // namespace detail

Pipeline difference(const ImageArgument& other) {
  return detail::single_step("difference", {detail::argument(other)});
}

}  // namespace pixfuse
