#include "ops/neighbours.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_median(const Step& step, Planner& planner) {
  const int radius = step.whole_number("radius");
  const Neighbourhood around = neighbourhood(step, planner, radius, radius);
  if (radius > 0) planner.filter(Median{around});
}

}  // namespace

Operator define_median() {
  return {
      .name = "median",
      .summary = "Replaces each sample with the median of the square around it.",
      .details =
          "The median removes specks and keeps edges sharp. The result equals OpenCV's medianBlur, "
          "and every sample type works at every radius. Among floats, -0 is below 0, and a NaN "
          "lies beyond the infinity of its sign.",
      .alpha = alpha_is_plain,
      .example = "median(1)",
      .parameters = with_border({radius_parameter(
          512, "How many pixels the window reaches on each side of its centre.")}),
      .check = check_border,
      .lower = lower_median,
  };
}

}  // namespace detail

Pipeline median(const Number& radius, const BorderOptions& options) {
  return detail::bordered_step("median", {radius}, options);
}

}  // namespace pixfuse
