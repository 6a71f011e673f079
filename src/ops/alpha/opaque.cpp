#include "ops/define.hpp"

namespace pixfuse {
namespace detail {

Operator define_opaque() {
  return {
      .name = "opaque",
      .summary = "Sets alpha to full scale.",
      .details =
          "Every pixel becomes opaque, so the colour of transparent pixels becomes visible. A "
          "picture without alpha is unchanged.",
      .alpha = "Set to full scale. Premultiplied colour is made straight first.",
      .example = "gray(average) | opaque",
      .lower =
          [](const Step& /*step*/, Planner& planner) {
            Pixel& pixel = planner.pixel();
            pixel.require_picture();
            if (!pixel.alpha) return;
            // At full alpha, straight and premultiplied colour are the same.
            const bool was_premultiplied = pixel.premultiplied;
            pixel.unpremultiply();
            pixel.alpha = pixel.full();
            pixel.premultiplied = was_premultiplied;
          },
  };
}

}  // namespace detail

Pipeline opaque() {
  return detail::single_step("opaque");
}

}  // namespace pixfuse
