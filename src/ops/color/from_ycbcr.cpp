#include "ops/color/spaces.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_from_ycbcr(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  require_three_channels(step, pixel);
  pixel.set_levels(ycbcr_of(step, pixel).decode(pixel.rgb_levels(), pixel.white()));
  pixel.leave_space(ColorSpace::ycbcr);
}

}  // namespace

Operator define_from_ycbcr() {
  return {
      .name = "from_ycbcr",
      .summary = "Converts Y, Cb and Cr to RGB.",
      .details =
          "This step is the inverse of to_ycbcr. With the default arguments, the result is within "
          "1 of OpenCV's.",
      .alpha = alpha_is_kept,
      .example = "to_ycbcr | from_ycbcr",
      .parameters = ycbcr_parameters(),
      .lower = lower_from_ycbcr,
  };
}

}  // namespace detail

Pipeline from_ycbcr(YcbcrStandard standard, YcbcrRange range) {
  return detail::single_step("from_ycbcr", {static_cast<int>(standard), static_cast<int>(range)});
}

}  // namespace pixfuse
