#include "ops/random/shared/drawing.hpp"
#include "ops/random/shared/policy.hpp"

namespace pixfuse {
namespace detail {
namespace {

int drawn_change(const Step& step) {
  return static_cast<int>(step.draws().below(policy_changes));
}

double drawn_strength(const Step& step) {
  const int bins = step.whole_number("num_magnitude_bins");
  return static_cast<double>(step.draws(1).below(bins)) / (bins - 1);
}

void lower_trivial_augment(const Step& step, Planner& planner) {
  constexpr PolicyLimits limits{.shear = 0.99,
                                .shift_pixels = 32,
                                .shift_share = 0,
                                .degrees = 135,
                                .enhancement = 0.99,
                                .dropped_bits = 6};
  lower_policy_change(step, decide_case(step, planner), limits, drawn_strength, 2, planner);
}

}  // namespace

Operator define_trivial_augment() {
  return {
      .name = "trivial_augment",
      .summary = "Applies one of fourteen changes, at a random strength.",
      .details =
          "It is torchvision's TrivialAugmentWide. The changes are: none, shear along x or y, a "
          "move along x or y, rotation, brightness, saturation, contrast about the mean, "
          "sharpness, posterizing, solarizing, auto_contrast and equalizing. Each is as likely as "
          "the others, and so is each strength and direction.",
      .alpha =
          "Moved with the picture, and otherwise kept. Premultiplied colour is made straight "
          "first.",
      .example = "trivial_augment",
      .parameters = with_random_warp({magnitude_bins_parameter()}, Interpolation::nearest),
      .is_random = true,
      .drawn_case = drawn_change,
      .check = check_fill,
      .lower = lower_trivial_augment,
  };
}

}  // namespace detail

Pipeline trivial_augment(const Number& num_magnitude_bins, const RandomWarpOptions& options) {
  return detail::random_warp_step("trivial_augment", {num_magnitude_bins}, options);
}

}  // namespace pixfuse
