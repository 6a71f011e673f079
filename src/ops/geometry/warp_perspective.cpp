#include "ops/warping.hpp"

namespace pixfuse {
namespace detail {

Operator define_warp_perspective() {
  return matrix_warp(
      {
          .name = "warp_perspective",
          .summary = "Applies a perspective transform, given as a 3×3 matrix.",
          .details = "Each position (x, y, 1) is multiplied by the matrix, and then divided by its "
                     "third coordinate. In every other way the step works as warp_affine does.",
          .alpha = "",
          .example = "warp_perspective([1, 0.1, 0, 0, 1, 0, 0.001, 0, 1])",
      },
      9);
}

}  // namespace detail

Pipeline warp_perspective(const NumberList& matrix, const WarpOptions& options) {
  return detail::matrix_warp_step("warp_perspective", matrix, options);
}

}  // namespace pixfuse
