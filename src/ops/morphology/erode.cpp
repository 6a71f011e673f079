#include "ops/morphology/shapes.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_erode(const Step& step, Planner& planner) {
  add_morphology(step, planner, false);
}

}  // namespace

Operator define_erode() {
  return morphological({
      .name = "erode",
      .summary = "Replaces each sample with the least around it.",
      .details = "It equals OpenCV's erode. Floats are in the order that median has.",
      .alpha = "",
      .example = "erode(2)",
      .lower = lower_erode,
  });
}

}  // namespace detail

Pipeline erode(const Number& radius, const MorphologyOptions& options) {
  return detail::morphological_step("erode", radius, options);
}

}  // namespace pixfuse
