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
      .summary = "Replaces each sample with the minimum of its neighbourhood.",
      .details = "Dark areas grow, and bright areas shrink. The result equals OpenCV's erode. "
                 "Among floats, -0 is below 0, and a NaN lies beyond the infinity of its sign.",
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
