#include "ops/morphology/shapes.hpp"

namespace pixfuse {
namespace detail {

Operator define_close() {
  return morphological({
      .name = "close",
      .summary = "Dilates, then erodes, which fills dark holes.",
      .details = "Dark holes and gaps that the shape doesn't fit into are filled, and larger "
                 "features keep their size. The result equals OpenCV's MORPH_CLOSE.",
      .alpha = "",
      .example = "close(1)",
      .lower = add_closing,
  });
}

}  // namespace detail

Pipeline morph_close(const Number& radius, const MorphologyOptions& options) {
  return detail::morphological_step("close", radius, options);
}

}  // namespace pixfuse
