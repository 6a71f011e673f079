#include "ops/random/shared/drawing.hpp"

namespace pixfuse {
namespace detail {
namespace {

Region drawn_flip(const Step& step, Size own) {
  const auto direction = step.choice<FlipDirection>("direction");
  const bool flips = is_taken(step) != 0;
  return flipped(own, flips && direction != FlipDirection::vertical,
                 flips && direction != FlipDirection::horizontal);
}

void lower_random_flip(const Step& step, Planner& planner) {
  planner.select_region(per_item(step, drawn_flip));
}

}  // namespace

Operator define_random_flip() {
  return {
      .name = "random_flip",
      .summary = "Mirrors the picture, or leaves it, at random.",
      .details =
          "It is torchvision's RandomHorizontalFlip, or with direction=vertical its "
          "RandomVerticalFlip.",
      .alpha = alpha_is_plain,
      .example = "random_flip(0.9)",
      .parameters = {probability_parameter("The probability that the picture is mirrored."),
                     {.name = "direction",
                      .kind = Parameter::Kind::choice,
                      .help = "Which way the picture is mirrored, as in flip.",
                      .positional = true,
                      .choices = {"horizontal", "vertical", "both"}}},
      .is_geometry = true,
      .is_random = true,
      .lower = lower_random_flip,
  };
}

}  // namespace detail

Pipeline random_flip(const Number& p, FlipDirection direction) {
  return detail::single_step("random_flip", {p, static_cast<int>(direction)});
}

}  // namespace pixfuse
