#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_contrast(const Step& step, Planner& planner) {
  const Real factor = number_argument(step, "factor", planner);
  const Real pivot = level_argument(step, "pivot", planner);
  planner.pixel().change_levels([&](Real v) { return (v - pivot) * factor + pivot; });
}

}  // namespace

Operator define_contrast() {
  return {
      .name = "contrast",
      .summary = "Stretches each colour channel away from a pivot.",
      .details =
          "Each colour value v becomes pivot + (v − pivot) × factor. If the pivot is the picture's "
          "mean gray, rounded, the result is within 1 of Pillow's ImageEnhance.Contrast.",
      .alpha = alpha_is_kept,
      .example = "contrast(1.5)",
      .parameters =
          {{.name = "factor",
            .kind = Parameter::Kind::number,
            .help =
                "The factor by which contrast is scaled: below 1 lowers it, and above 1 raises it.",
            .positional = true,
            .required = true,
            .lowest = 0},
           {.name = "pivot",
            .kind = Parameter::Kind::pixel_value,
            .help =
                "The value that stays unchanged, and that other values move away from or towards.",
            .fallback = percent(50)}},
      .lower = lower_contrast,
  };
}

}  // namespace detail

Pipeline contrast(const Number& factor, const Number& pivot) {
  return detail::single_step("contrast", {factor, pivot});
}

}  // namespace pixfuse
