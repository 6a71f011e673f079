#include "ops/convolution.hpp"

namespace pixfuse {
namespace detail {

Operator define_scharr() {
  return slope_operator({
      .name = "scharr",
      .summary = "Finds the gradient with Scharr's 3×3 kernels.",
      .details =
          "The step takes a central difference along one axis, and smooths it along the other by "
          "[3, 10, 3]. For 8-bit input, the directions x and y equal OpenCV's Scharr.",
      .alpha = "",
      .example = "scharr(scale=0.25)",
      .lower = [](const Step& step, Planner& planner) { lower_slope(step, planner, 3, 10); },
  });
}

}  // namespace detail

Pipeline scharr(EdgeDirection direction, const EdgeOptions& options) {
  return detail::scaled_step("scharr", {static_cast<int>(direction)}, options);
}

}  // namespace pixfuse
