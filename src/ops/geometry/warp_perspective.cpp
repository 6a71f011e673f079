#include "ops/warping.hpp"

namespace pixfuse {
namespace detail {

Operator define_warp_perspective() {
  return matrix_warp(
      {
          .name = "warp_perspective",
          .summary = "Moves pixels by a 3×3 matrix.",
          .details =
              "It is as warp_affine, but that each place is divided by its third coordinate.",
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
