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
      .summary = "Replaces each sample with the greatest around it.",
      .details = "It equals OpenCV's dilate. Floats are in the order that median has.",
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
