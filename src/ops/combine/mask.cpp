#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_mask(const Step& step, Planner& planner) {
  const Pixel other = matching_picture(step, "other", planner);
  Pixel& pixel = planner.pixel();
  Value cover = luma_of(other);
  for (const std::optional<Value>& alpha : {other.alpha, pixel.alpha}) {
    if (alpha) cover = planner.program().premultiply(cover, *alpha);
  }
  pixel.alpha = cover;
}

}  // namespace

Operator define_mask() {
  return {
      .name = "mask",
      .summary = "Hides the picture where another is dark.",
      .details =
          "Alpha is multiplied by the other picture's gray. On an opaque picture that equals "
          "Pillow's putalpha. To blacken instead, use multiply, or follow it with flatten(black).",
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
