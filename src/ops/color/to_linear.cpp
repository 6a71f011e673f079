#include "ops/color/spaces.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_to_linear(const Step& /*step*/, Planner& planner) {
  planner.pixel().change_shares(srgb_to_linear);
  planner.pixel().enter_space(ColorSpace::linear);
}

}  // namespace

Operator define_to_linear() {
  return {
      .name = "to_linear",
      .summary = "Converts sRGB values to linear light.",
      .details =
          "The step follows the formula of IEC 61966-2-1 to within 1e-5. The sample type doesn't "
          "change, and 8 bits of linear light lose detail in the shadows, so convert to a deeper "
          "type first.",
      .alpha = alpha_is_kept,
      .example = "convert(f32) | to_linear",
      .lower = lower_to_linear,
  };
}

}  // namespace detail

Pipeline to_linear() {
  return detail::single_step("to_linear");
}

}  // namespace pixfuse
