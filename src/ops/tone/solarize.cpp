#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_solarize(const Step& step, Planner& planner) {
  const Real level = level_argument(step, "level", planner);
  const double full = planner.white();
  planner.pixel().change_levels([&](Real v) { return choose(v < level, v, full - v); });
}

}  // namespace

Operator define_solarize() {
  return {
      .name = "solarize",
      .summary = "Inverts the colour values at or above a level.",
      .details =
          "A value at or above the level becomes full scale minus that value, and lower values are "
          "unchanged. The result equals Pillow's ImageOps.solarize.",
      .alpha = alpha_is_kept,
      .example = "solarize(60%)",
      .parameters = {{.name = "level",
                      .kind = Parameter::Kind::pixel_value,
                      .help = "The lowest value that is inverted.",
                      .positional = true,
                      .fallback = percent(50)}},
      .lower = lower_solarize,
  };
}

}  // namespace detail

Pipeline solarize(const Number& level) {
  return detail::single_step("solarize", {level});
}

}  // namespace pixfuse
