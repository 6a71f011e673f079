#include "ops/random/shared/drawing.hpp"
#include "ops/random/shared/policy.hpp"

namespace pixfuse {
namespace detail {
namespace {

constexpr int most_changes = 7;

void check_rand_augment(const Step& step) {
  check_fill(step);
  if (!has_unbound_numbers(step) && step.number("magnitude") >= step.number("num_magnitude_bins")) {
    fail(ErrorCode::invalid_pipeline,
         "rand_augment: magnitude is {}; it must be below num_magnitude_bins, which is {}",
         step.number("magnitude"), step.number("num_magnitude_bins"));
  }
}

// The item's changes, as hexadecimal digits, lowest first. A digit is 1 more than a change's
// number.
int drawn_changes(const Step& step) {
  RandomStream random = step.draws();
  int digits = 0;
  for (int i = 0; i < most_changes && i < step.number("num_ops"); ++i)
    digits += static_cast<int>(random.below(policy_changes) + 1) << 4 * i;
  return digits;
}

double given_strength(const Step& step) {
  return step.number("magnitude") / (step.number("num_magnitude_bins") - 1);
}

void lower_rand_augment(const Step& step, Planner& planner) {
  constexpr PolicyLimits limits{.shear = 0.3,
                                .shift_pixels = 0,
                                .shift_share = 150.0 / 331,
                                .degrees = 30,
                                .enhancement = 0.9,
                                .dropped_bits = 4};
  std::uint64_t part = 0;
  for (int digits = decide_case(step, planner); digits > 0; digits >>= 4)
    lower_policy_change(step, digits % 16 - 1, limits, given_strength, ++part, planner);
}

}  // namespace

Operator define_rand_augment() {
  using Kind = Parameter::Kind;
  return {
      .name = "rand_augment",
      .summary = "Applies a few of fourteen changes, at one strength.",
      .details =
          "It is torchvision's RandAugment. The changes are: none, shear along x or y, a move "
          "along x or y, rotation, brightness, saturation, contrast about the mean, sharpness, "
          "posterizing, solarizing, auto_contrast and equalizing. Each is drawn on its own, and so "
          "is its direction.",
      .alpha =
          "Moved with the picture, and otherwise kept. Premultiplied colour is made straight "
          "first.",
      .example = "rand_augment(2, 15)",
      .parameters = with_random_warp(
          {{"num_ops", Kind::whole_number, "The number of changes.", true, false, 1, most_changes,
            Number(2)},
           {"magnitude", Kind::whole_number,
            "The strength of each change, counted from 0 among num_magnitude_bins.", true, false, 0,
            65535, Number(9)},
           magnitude_bins_parameter()},
          Interpolation::nearest),
      .is_random = true,
      .drawn_case = drawn_changes,
      .check = check_rand_augment,
      .lower = lower_rand_augment,
  };
}

}  // namespace detail

Pipeline rand_augment(const Number& num_ops, const Number& magnitude,
                      const Number& num_magnitude_bins, const RandomWarpOptions& options) {
  return detail::random_warp_step("rand_augment", {num_ops, magnitude, num_magnitude_bins},
                                  options);
}

}  // namespace pixfuse
