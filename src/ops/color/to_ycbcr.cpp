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
      .summary = "Converts RGB to Y, Cb and Cr.",
      .details =
          "Y, Cb and Cr take the places of red, green and blue. The default arguments give JPEG's "
          "encoding, and a result within 1 of OpenCV's. To make a 4:2:0 video frame, store a "
          "pipeline's result in a view of such a frame.",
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
