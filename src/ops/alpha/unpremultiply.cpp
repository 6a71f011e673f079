#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_unpremultiply(const Step& /*step*/, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.require_picture();
  pixel.premultiplied = pixel.alpha.has_value();
  pixel.unpremultiply();
}

}  // namespace

Operator define_unpremultiply() {
  return {
      .name = "unpremultiply",
      .summary = "Divides colour by alpha.",
      .details =
          "Each colour value is divided by alpha and rounded exactly, which is within 1 of "
          "Pillow's conversion from RGBa. Colour becomes 0 where alpha is 0. The step divides even "
          "if the format says that alpha is straight, because a file can hold premultiplied colour "
          "without saying so. A picture without alpha is unchanged.",
      .alpha = "Kept.",
      .example = "unpremultiply",
      .lower = lower_unpremultiply,
  };
}

}  // namespace detail

Pipeline unpremultiply() {
  return detail::single_step("unpremultiply");
}

}  // namespace pixfuse
