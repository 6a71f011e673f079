#include "ops/morphology/shapes.hpp"

namespace pixfuse {
namespace detail {

Operator define_black_hat() {
  return morphological({
      .name = "black_hat",
      .summary = "Keeps the dark details that are smaller than a shape, and makes them bright.",
      .details = "Each colour sample is subtracted from the picture's closing, which takes an "
                 "uneven background away from dark specks, cracks or print. The colour channels "
                 "equal OpenCV's MORPH_BLACKHAT.",
      .alpha = alpha_is_kept,
      .example = "black_hat(5)",
      .lower =
          [](const Step& step, Planner& planner) {
            subtract_shapes(
                planner, [&] { add_closing(step, planner); }, [] {});
          },
  });
}

}  // namespace detail

Pipeline black_hat(const Number& radius, const MorphologyOptions& options) {
  return detail::morphological_step("black_hat", radius, options);
}

}  // namespace pixfuse
