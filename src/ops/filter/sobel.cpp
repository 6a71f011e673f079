#include "ops/convolution.hpp"

namespace pixfuse {
namespace detail {

Operator define_sobel() {
  return slope_operator({
      .name = "sobel",
      .summary = "Finds the gradient with Sobel's 3×3 kernels.",
      .details =
          "The step takes a central difference along one axis, and smooths it along the other by "
          "[1, 2, 1]. For 8-bit input, the directions x and y equal OpenCV's Sobel.",
      .alpha = "",
      .example = "sobel(x)",
      .lower = [](const Step& step, Planner& planner) { lower_slope(step, planner, 1, 2); },
  });
}

}  // namespace detail

Pipeline sobel(EdgeDirection direction, const EdgeOptions& options) {
  return detail::scaled_step("sobel", {static_cast<int>(direction)}, options);
}

}  // namespace pixfuse
