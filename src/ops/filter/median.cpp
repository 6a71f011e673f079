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
      .summary = "Replaces each sample with the middle one of the square around it.",
      .details =
          "It equals OpenCV's medianBlur, and takes any type at any radius. Among floats, -0 comes "
          "before 0, and a NaN past the infinity of its sign.",
      .alpha = alpha_is_plain,
      .example = "median(1)",
      .parameters = with_border({radius_parameter(512, "Pixels on each side of the centre.")}),
      .check = check_border,
      .lower = lower_median,
  };
}

}  // namespace detail

Pipeline median(const Number& radius, const BorderOptions& options) {
  return detail::bordered_step("median", {radius}, options);
}

}  // namespace pixfuse
