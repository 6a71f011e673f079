#include "ops/morphology/shapes.hpp"

namespace pixfuse {
namespace detail {

Operator define_top_hat() {
  return morphological({
      .name = "top_hat",
      .summary = "Keeps the bright details that are smaller than a shape.",
      .details = "Each colour sample has the picture's opening subtracted from it, which takes an "
                 "uneven background away from bright specks, cells or lines. The colour channels "
                 "equal OpenCV's MORPH_TOPHAT.",
      .alpha = alpha_is_kept,
      .example = "top_hat(5)",
      .lower =
          [](const Step& step, Planner& planner) {
            subtract_shapes(
                planner, [] {}, [&] { add_opening(step, planner); });
          },
  });
}

}  // namespace detail

Pipeline top_hat(const Number& radius, const MorphologyOptions& options) {
  return detail::morphological_step("top_hat", radius, options);
}

}  // namespace pixfuse
