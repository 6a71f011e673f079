#include "ops/define.hpp"
#include "ops/tone/histograms.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_otsu(const Step& step, Planner& planner) {
  lower_threshold(nullptr, step.choice<ThresholdMode>("mode"), planner);
}

}  // namespace

Operator define_otsu() {
  return {
      .name = "otsu",
      .summary = "Thresholds each colour channel at the level that best splits it in two.",
      .details =
          "Otsu's method finds the level from each channel's histogram, so this step is the same "
          "as threshold(otsu). For u8 and u16 the result equals cv::threshold with THRESH_OTSU, "
          "except that a tie goes to the lower level. Other sample types are counted as u16.",
      .alpha = alpha_is_not_counted,
      .example = "gray | otsu",
      .parameters = {threshold_mode_parameter()},
      .lower = lower_otsu,
  };
}

}  // namespace detail

Pipeline otsu(ThresholdMode mode) {
  return detail::single_step("otsu", {static_cast<int>(mode)});
}

}  // namespace pixfuse
