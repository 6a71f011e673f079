#include "ops/reshaping.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_flip(const Step& step, Planner& planner) {
  const auto direction = step.choice<FlipDirection>("direction");
  add_flip(planner, direction != FlipDirection::vertical, direction != FlipDirection::horizontal);
}

}  // namespace

Operator define_flip() {
  return {
      .name = "flip",
      .summary = "Mirrors the picture.",
      .details = "It costs no pass of its own, unless the steps before it read their position.",
      .alpha = alpha_is_plain,
      .example = "flip(both)",
      .parameters = {{.name = "direction",
                      .kind = Parameter::Kind::choice,
                      .help = "horizontal swaps left and right.",
                      .positional = true,
                      .choices = {"horizontal", "vertical", "both"}}},
      .is_geometry = true,
      .lower = lower_flip,
  };
}

}  // namespace detail

Pipeline flip(FlipDirection direction) {
  return detail::single_step("flip", {static_cast<int>(direction)});
}

}  // namespace pixfuse
