#include "ops/define.hpp"

namespace pixfuse {
namespace detail {

Operator define_copy() {
  return {
      .name = "copy",
      .summary = "Leaves the picture as it is.",
      .details =
          "Use copy when only the storage should change. Writing the result to a destination view "
          "converts it to that view's layout, channel order, sample type and device.",
      .alpha = "Kept.",
      .example = "copy",
      .is_geometry = true,
      .takes_labels = true,
      .lower = [](const Step& /*step*/, Planner& /*planner*/) {},
  };
}

}  // namespace detail

Pipeline copy() {
  return detail::single_step("copy");
}

}  // namespace pixfuse
