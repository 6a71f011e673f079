#include "ops/color/spaces.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_from_linear(const Step& /*step*/, Planner& planner) {
  planner.pixel().change_shares(linear_to_srgb);
  planner.pixel().leave_space(ColorSpace::linear);
}

}  // namespace

Operator define_from_linear() {
  return {
      .name = "from_linear",
      .summary = "Converts linear light to sRGB values.",
      .details =
          "This step is the inverse of to_linear. It follows the formula of IEC 61966-2-1 to "
          "within 1e-5.",
      .alpha = alpha_is_kept,
      .example = "from_linear",
      .lower = lower_from_linear,
  };
}

}  // namespace detail

Pipeline from_linear() {
  return detail::single_step("from_linear");
}

}  // namespace pixfuse
