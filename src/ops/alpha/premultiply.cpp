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
          "It is rounded exactly, and equals Pillow's conversion to RGBa. A new image for the "
          "result has a premultiplied format. A straight view, or the file that the command "
          "writes, gets the same values. Colour that is premultiplied already, or has no alpha, is "
          "unchanged.",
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
