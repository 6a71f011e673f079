#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_premultiply(const Step& /*step*/, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.require_picture();
  pixel.premultiply();
  pixel.stays_premultiplied = pixel.premultiplied;
}

}  // namespace

Operator define_premultiply() {
  return {
      .name = "premultiply",
      .summary = "Multiplies colour by alpha.",
      .details =
          "Each colour value is multiplied by alpha and rounded exactly, which equals Pillow's "
          "conversion to RGBa. An image that is allocated for the result has a premultiplied "
          "format. A destination view with straight alpha, or a file that the command writes, "
          "receives the same premultiplied values. A picture that is already premultiplied, or has "
          "no alpha, is unchanged.",
      .alpha = "Kept.",
      .example = "premultiply",
      .lower = lower_premultiply,
  };
}

}  // namespace detail

Pipeline premultiply() {
  return detail::single_step("premultiply");
}

}  // namespace pixfuse
