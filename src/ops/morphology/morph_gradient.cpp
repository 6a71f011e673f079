#include "ops/morphology/shapes.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_morph_gradient(const Step& step, Planner& planner) {
  subtract_shapes(
      planner, [&] { add_morphology(step, planner, true); },
      [&] { add_morphology(step, planner, false); });
}

}  // namespace

Operator define_morph_gradient() {
  return morphological({
      .name = "morph_gradient",
      .summary = "Outlines shapes by subtracting the erosion from the dilation.",
      .details = "Each colour sample becomes the maximum of its neighbourhood minus the minimum. "
                 "The colour channels equal OpenCV's MORPH_GRADIENT.",
      .alpha = alpha_is_kept,
      .example = "morph_gradient(1)",
      .lower = lower_morph_gradient,
  });
}

}  // namespace detail

Pipeline morph_gradient(const Number& radius, const MorphologyOptions& options) {
  return detail::morphological_step("morph_gradient", radius, options);
}

}  // namespace pixfuse
