#include "ops/convolution.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_laplacian(const Step& step, Planner& planner) {
  convolve_scaled(step, planner, {{{0, 1, 0, 1, -4, 1, 0, 1, 0}, 3}},
                  signed_output(planner.sample()));
}

}  // namespace

Operator define_laplacian() {
  return {
      .name = "laplacian",
      .summary = "Finds the sum of the second derivatives.",
      .details =
          "Each colour value becomes the sum of its four neighbours minus four times itself. For "
          "8-bit input the result equals OpenCV's Laplacian.",
      .alpha = alpha_is_kept,
      .example = "laplacian",
      .parameters = with_scaling({}, signed_output_help),
      .check = check_border,
      .lower = lower_laplacian,
  };
}

}  // namespace detail

Pipeline laplacian(const EdgeOptions& options) {
  return detail::scaled_step("laplacian", {}, options);
}

}  // namespace pixfuse
