#include "ops/morphology/shapes.hpp"

namespace pixfuse {
namespace detail {

Operator define_open() {
  return morphological({
      .name = "open",
      .summary = "Erodes, then dilates, which removes bright specks.",
      .details = "Bright specks and lines that the shape doesn't fit into are removed, and larger "
                 "features keep their size. The result equals OpenCV's MORPH_OPEN.",
      .alpha = "",
      .example = "open(1)",
      .lower = add_opening,
  });
}

}  // namespace detail

Pipeline morph_open(const Number& radius, const MorphologyOptions& options) {
  return detail::morphological_step("open", radius, options);
}

}  // namespace pixfuse
