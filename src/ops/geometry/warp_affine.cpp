#include "ops/warping.hpp"

namespace pixfuse {
namespace detail {

Operator define_warp_affine() {
  return matrix_warp(
      {
          .name = "warp_affine",
          .summary = "Applies an affine transform, given as a 2×3 matrix.",
          .details = "The matrix can shift, scale, rotate and shear the picture. As in OpenCV, "
                     "pixel centres lie at whole coordinates, and there is no antialiasing. The "
                     "result is within 1 of a float64 computation for 8-bit samples, and within "
                     "1/16384 of the type's range for deeper ones.",
          .alpha = "",
          .example = "warp_affine([1, 0.25, -3, 0, 1, 0.5])",
      },
      6);
}

}  // namespace detail

Pipeline warp_affine(const NumberList& matrix, const WarpOptions& options) {
  return detail::matrix_warp_step("warp_affine", matrix, options);
}

}  // namespace pixfuse
