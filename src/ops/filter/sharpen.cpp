#include "ops/convolution.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_sharpen(const Step& step, Planner& planner) {
  const double side = -step.number("amount");
  convolve_color(step, planner, {{{0, side, 0, side, 1 - 4 * side, side, 0, side, 0}, 3}}, 0,
                 planner.sample());
}

}  // namespace

Operator define_sharpen() {
  return {
      .name = "sharpen",
      .summary = "Sharpens by pushing each pixel away from its four neighbours.",
      .details =
          "Each colour value v becomes v − amount × L, where L is the pixel's Laplacian, as the "
          "step laplacian defines it.",
      .alpha = alpha_is_kept,
      .example = "sharpen(0.5)",
      .parameters = with_border(
          {{"amount", Parameter::Kind::number, "The strength of the sharpening. 0 changes nothing.",
            true, false, 0, 100, Number(1)}}),
      .check = check_border,
      .lower = lower_sharpen,
  };
}

}  // namespace detail

Pipeline sharpen(const Number& amount, const BorderOptions& options) {
  return detail::bordered_step("sharpen", {amount}, options);
}

}  // namespace pixfuse
