#include "ops/define.hpp"

namespace pixfuse {
namespace detail {

Operator define_drop_alpha() {
  return {
      .name = "drop_alpha",
      .summary = "Removes the alpha channel.",
      .details =
          "Alpha is discarded without blending, so the colour of transparent pixels becomes "
          "visible. A picture without alpha is unchanged.",
      .alpha = "Removed. Premultiplied colour is made straight first.",
      .example = "gray | drop_alpha",
      .lower =
          [](const Step& /*step*/, Planner& planner) {
            planner.pixel().require_picture();
            planner.pixel().unpremultiply();
            planner.pixel().alpha.reset();
          },
  };
}

}  // namespace detail

Pipeline drop_alpha() {
  return detail::single_step("drop_alpha");
}

}  // namespace pixfuse
