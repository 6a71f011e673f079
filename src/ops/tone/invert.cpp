#include "ops/define.hpp"

namespace pixfuse {
namespace detail {

Operator define_invert() {
  return {
      .name = "invert",
      .summary = "Makes a negative.",
      .details = "Each colour channel becomes full scale minus its value.",
      .alpha = "Kept. Premultiplied colour becomes alpha minus its value.",
      .example = "invert",
      .lower =
          [](const Step& /*step*/, Planner& planner) {
            Pixel& pixel = planner.pixel();
            if (pixel.outcome.has_8_bit_levels) pixel.unpremultiply();
            const Value white = pixel.premultiplied
                                    ? *pixel.alpha
                                    : planner.program().constant(pixel.white(), pixel.sample());
            for (Value& color : pixel.color) color = planner.program().subtract(white, color);
          },
  };
}

}  // namespace detail

Pipeline invert() {
  return detail::single_step("invert");
}

}  // namespace pixfuse
