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
          "It is pivot + (v − pivot) × factor. With the picture's mean gray, rounded, as the "
          "pivot, it is "
          "within 1 of Pillow's ImageEnhance.Contrast.",
      .alpha = alpha_is_kept,
      .example = "contrast(1.5)",
      .parameters = {{.name = "factor",
                      .kind = Parameter::Kind::number,
                      .help = "1 changes nothing.",
                      .positional = true,
                      .required = true,
                      .lowest = 0},
                     {.name = "pivot",
                      .kind = Parameter::Kind::pixel_value,
                      .help = "The value that stays.",
                      .fallback = percent(50)}},
      .lower = lower_contrast,
  };
}

}  // namespace detail

Pipeline contrast(const Number& factor, const Number& pivot) {
  return detail::single_step("contrast", {factor, pivot});
}

}  // namespace pixfuse
