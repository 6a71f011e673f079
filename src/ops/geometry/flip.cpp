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
      .details =
          "The order of the columns, of the rows, or of both is reversed. Flipping costs no pass "
          "over memory of its own, unless the steps before it use the pixel's position.",
      .alpha = alpha_is_plain,
      .example = "flip(both)",
      .parameters = {{.name = "direction",
                      .kind = Parameter::Kind::choice,
                      .help = "Which way the picture is mirrored: horizontal swaps left and right, "
                              "and vertical swaps top and bottom.",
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
