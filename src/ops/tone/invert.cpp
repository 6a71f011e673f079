#include "ops/define.hpp"

namespace pixfuse {
namespace detail {

Operator define_invert() {
  return {
      .name = "invert",
      .summary = "Makes a negative.",
      .details = "Each colour value becomes full scale minus that value.",
      .alpha = "Kept. A premultiplied colour value becomes alpha minus that value.",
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
