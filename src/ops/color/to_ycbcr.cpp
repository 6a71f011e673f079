#include "ops/color/spaces.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_to_ycbcr(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.set_levels(ycbcr_of(step, pixel).encode(pixel.rgb_levels(), pixel.white()));
  pixel.enter_space(ColorSpace::ycbcr);
}

}  // namespace

Operator define_to_ycbcr() {
  return {
      .name = "to_ycbcr",
      .summary = "Turns colour to Y, Cb and Cr.",
      .details =
          "They take the places of red, green and blue. The defaults are JPEG's coding, and within "
          "1 of OpenCV's. For 4:2:0 frames, store the result in a view of one.",
      .alpha = alpha_is_kept,
      .example = "to_ycbcr(bt709, limited)",
      .parameters = ycbcr_parameters(),
      .lower = lower_to_ycbcr,
  };
}

}  // namespace detail

Pipeline to_ycbcr(YcbcrStandard standard, YcbcrRange range) {
  return detail::single_step("to_ycbcr", {static_cast<int>(standard), static_cast<int>(range)});
}

}  // namespace pixfuse
