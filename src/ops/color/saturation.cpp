#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_saturation(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.require_picture();
  if (!pixel.has_color()) return;
  const Real factor = number_argument(step, "factor", planner);
  const Real gray = fused_dot(pixel.rgb_levels(), {0.299, 0.587, 0.114}) * (1 - factor);
  pixel.change_levels([&](Real v) { return times_plus(v, factor, gray); });
}

}  // namespace

Operator define_saturation() {
  return {
      .name = "saturation",
      .summary = "Makes colours stronger or weaker.",
      .details =
          "Each colour value v becomes gray + (v − gray) × factor, where gray is the pixel's bt601 "
          "luma. For factors up to 2, the result is within 2 of Pillow's ImageEnhance.Color. A "
          "gray picture is unchanged.",
      .alpha = alpha_is_kept,
      .example = "saturation(1.5)",
      .parameters =
          {{.name = "factor",
            .kind = Parameter::Kind::number,
            .help =
                "The factor by which saturation is scaled: 0 gives gray, and 1 changes nothing.",
            .positional = true,
            .required = true,
            .lowest = 0}},
      .lower = lower_saturation,
  };
}

}  // namespace detail

Pipeline saturation(const Number& factor) {
  return detail::single_step("saturation", {factor});
}

}  // namespace pixfuse
