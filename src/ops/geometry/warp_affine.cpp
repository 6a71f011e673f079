#include "ops/warping.hpp"

namespace pixfuse {
namespace detail {

Operator define_warp_affine() {
  return matrix_warp(
      {
          .name = "warp_affine",
          .summary = "Moves pixels by a 2×3 matrix.",
          .details =
              "As in OpenCV, pixels' centres lie at whole numbers, and nothing is antialiased. The "
              "result is within 1 of float64 at 8 bits, and within 1/16384 of the type's range "
              "deeper.",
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
