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
      .summary = "Hides the picture where another is dark.",
      .details =
          "Alpha is multiplied by the other picture's gray, and colour is cleared where alpha is "
          "then 0. On an opaque picture the rest equals Pillow's putalpha. To blacken instead, use "
          "multiply, or follow it with flatten(black).",
      .alpha = "Added if there is none. The other picture's multiplies it too.",
      .example = "mask(gray | threshold(50%))",
      .parameters = {other_parameter("Full scale keeps a pixel, and 0 hides it.")},
      .lower = lower_mask,
  };
}

}  // namespace detail

Pipeline mask(const ImageArgument& other) {
  return detail::single_step("mask", {detail::argument(other)});
}

}  // namespace pixfuse
