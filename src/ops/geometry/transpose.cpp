#include "ops/reshaping.hpp"

namespace pixfuse {
namespace detail {

Operator define_transpose() {
  return {
      .name = "transpose",
      .summary = "Makes rows into columns.",
      .details = "The top left pixel stays where it is.",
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
