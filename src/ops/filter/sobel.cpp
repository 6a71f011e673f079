#include "ops/convolution.hpp"

namespace pixfuse {
namespace detail {

Operator define_sobel() {
  return slope_operator({
      .name = "sobel",
      .summary = "Finds the slope, by Sobel's 3×3 kernels.",
      .details = "Differences are smoothed the other way by [1, 2, 1]. From 8 bits, x and y equal "
                 "OpenCV's Sobel.",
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
