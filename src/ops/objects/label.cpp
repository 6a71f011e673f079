#include "ops/objects/foreground.hpp"

namespace pixfuse {
namespace detail {

Operator define_label() {
  Parameter connectivity = connectivity_parameter();
  connectivity.positional = true;
  return {
      .name = "label",
      .summary = "Numbers the connected sets of pixels that aren't 0.",
      .details =
          "The result is gray32i. The background is 0, and the blobs are numbered from 1, in the "
          "order in which their first pixels come row by row. That equals scipy.ndimage.label, "
          "whose own default is a connectivity of 4. A colour pixel is background only if it is "
          "black. The picture may have up to 2^31 - 1 pixels.",
      .alpha = alpha_is_dropped_unread,
      .example = "gray | threshold(60%) | label",
      .parameters = {connectivity},
      .takes_labels = true,
      .check = [](const Step& step) { joins_corners(step); },
      .lower =
          [](const Step& step, Planner& planner) {
            planner.pixel() = labels_of(planner.pixel(), joins_corners(step), planner);
          },
  };
}

}  // namespace detail

Pipeline label(const Number& connectivity) {
  return detail::single_step("label", {connectivity});
}

}  // namespace pixfuse
