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
          "It does so even where the format says straight, since files can't say otherwise. It is "
          "rounded exactly, within 1 of Pillow's conversion from RGBa, and 0 where alpha is. A "
          "picture without alpha is unchanged.",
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
