#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_mask(const Step& step, Planner& planner) {
  Pixel other = matching_picture(step, "other", planner);
  Pixel& pixel = planner.pixel();
  pixel.require_picture();
  // The other picture becomes alpha, whose full scale is the type's own.
  if (other.outcome.has_8_bit_levels) other.convert(Sample::u8);
  other.convert(pixel.sample());
  Value cover = luma_of(other);
  for (const std::optional<Value>& alpha : {other.alpha, pixel.alpha}) {
    if (alpha) cover = planner.program().premultiply(cover, *alpha);
  }
  pixel.alpha = cover;
  const Level hidden = planner.level(pixel.sample(), 0);
  for (Value& color : pixel.color) color = planner.program().above(cover, hidden, color);
}

}  // namespace

Operator define_mask() {
  return {
      .name = "mask",
      .summary = "Makes the picture transparent where another is dark.",
      .details =
          "Alpha is multiplied by the other picture's gray value, and colour is set to 0 wherever "
          "alpha ends up 0. Apart from that clearing, the result for an opaque picture equals "
          "Pillow's putalpha. To make the masked area black instead, use multiply, or follow mask "
          "with flatten(black).",
      .alpha =
          "Added if the picture has none. If the other picture has alpha, it multiplies the "
          "result's alpha too.",
      .example = "mask(gray | threshold(50%))",
      .parameters = {other_parameter(
          "The mask, which must have the same size. Full scale keeps a pixel, and 0 hides it.")},
      .lower = lower_mask,
  };
}

}  // namespace detail

Pipeline mask(const ImageArgument& other) {
  return detail::single_step("mask", {detail::argument(other)});
}

}  // namespace pixfuse
