#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_clamp(const Step& step, Planner& planner) {
  const double first = step.pixel_value("low", planner.white());
  const double last = step.pixel_value("high", planner.white());
  if (first > last)
    fail(ErrorCode::invalid_pipeline, "clamp: low is {}; it must be at most high, which is {}",
         first, last);
  const Real low = planner.number(first);
  const Real high = planner.number(last);
  planner.pixel().change_levels([&](Real v) { return least(greatest(low, v), high); });
}

}  // namespace

Operator define_clamp() {
  return {
      .name = "clamp",
      .summary = "Keeps each colour channel within a range.",
      .details = "It equals NumPy's clip, but that NaN becomes low.",
      .alpha = alpha_is_kept,
      .example = "clamp(10%, 90%)",
      .parameters = {{.name = "low",
                      .kind = Parameter::Kind::pixel_value,
                      .help = "The lowest result.",
                      .positional = true,
                      .fallback = Number(0)},
                     {.name = "high",
                      .kind = Parameter::Kind::pixel_value,
                      .help = "The highest result.",
                      .positional = true,
                      .fallback = percent(100)}},
      .lower = lower_clamp,
  };
}

}  // namespace detail

Pipeline clamp(const Number& low, const Number& high) {
  return detail::single_step("clamp", {low, high});
}

}  // namespace pixfuse
