#include "ops/reshaping.hpp"

namespace pixfuse {
namespace detail {

Operator define_transpose() {
  return {
      .name = "transpose",
      .summary = "Swaps rows and columns.",
      .details = "The pixel at (x, y) moves to (y, x), so the top left pixel stays where it is.",
      .alpha = alpha_is_plain,
      .example = "transpose",
      .is_geometry = true,
      .lower = [](const Step& /*step*/, Planner& planner) { add_transposition(planner); },
  };
}

}  // namespace detail

Pipeline transpose() {
  return detail::single_step("transpose");
}

}  // namespace pixfuse
