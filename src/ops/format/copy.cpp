#include "ops/define.hpp"

namespace pixfuse {
namespace detail {

Operator define_copy() {
  return {
      .name = "copy",
      .summary = "Leaves the picture as it is.",
      .details =
          "Storing the result in a view is what changes its layout, channel order, sample type "
          "or device.",
      .alpha = "Kept.",
      .example = "copy",
      .is_geometry = true,
      .lower = [](const Step& /*step*/, Planner& /*planner*/) {},
  };
}

}  // namespace detail

Pipeline copy() {
  return detail::single_step("copy");
}

}  // namespace pixfuse
