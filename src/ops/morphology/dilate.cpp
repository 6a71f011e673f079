#include "ops/morphology/shapes.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_dilate(const Step& step, Planner& planner) {
  add_morphology(step, planner, true);
}

}  // namespace

Operator define_dilate() {
  return morphological({
      .name = "dilate",
      .summary = "Replaces each sample with the maximum of its neighbourhood.",
      .details = "Bright areas grow, and dark areas shrink. The result equals OpenCV's dilate. "
                 "Among floats, -0 is below 0, and a NaN lies beyond the infinity of its sign.",
      .alpha = "",
      .example = "dilate(2, shape=disk)",
      .lower = lower_dilate,
  });
}

}  // namespace detail

Pipeline dilate(const Number& radius, const MorphologyOptions& options) {
  return detail::morphological_step("dilate", radius, options);
}

}  // namespace pixfuse
