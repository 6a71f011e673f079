#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void check_brightness(const Step& step) {
  if (!step.has("factor") && !step.has("offset"))
    fail(ErrorCode::invalid_pipeline,
         "brightness: give a factor or an offset, as in brightness(1.2)");
}

void lower_brightness(const Step& step, Planner& planner) {
  const Real factor = number_argument(step, "factor", planner);
  const Real offset = level_argument(step, "offset", planner);
  planner.pixel().change_levels([&](Real v) { return v * factor + offset; });
}

}  // namespace

Operator define_brightness() {
  return {
      .name = "brightness",
      .summary = "Scales each colour channel, and adds an offset.",
      .details =
          "Each colour value v becomes v × factor + offset. The result is within 1 of Pillow's "
          "ImageEnhance.Brightness, which truncates.",
      .alpha = alpha_is_kept,
      .example = "brightness(1.2, offset=5%)",
      .parameters =
          {{.name = "factor",
            .kind = Parameter::Kind::number,
            .help =
                "The factor by which colour is multiplied: 0 gives black, and 1 changes nothing.",
            .positional = true,
            .lowest = 0,
            .fallback = Number(1)},
           {.name = "offset",
            .kind = Parameter::Kind::pixel_value,
            .help = "The value that is added to each colour channel after multiplying.",
            .fallback = Number(0)}},
      .check = check_brightness,
      .lower = lower_brightness,
  };
}

}  // namespace detail

Pipeline brightness(const Number& factor, const Number& offset) {
  return detail::single_step("brightness", {factor, offset});
}

}  // namespace pixfuse
