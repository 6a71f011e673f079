#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_clamp(const Step& step, Planner& planner) {
  planner.check(per_item(step, [white = planner.white()](const Step& own) {
    const double first = own.pixel_value("low", white);
    const double last = own.pixel_value("high", white);
    if (first > last)
      fail(ErrorCode::invalid_pipeline, "clamp: low is {}; it must be at most high, which is {}",
           first, last);
  }));
  const Real low = level_argument(step, "low", planner);
  const Real high = level_argument(step, "high", planner);
  planner.pixel().change_levels([&](Real v) { return least(greatest(low, v), high); });
}

}  // namespace

Operator define_clamp() {
  return {
      .name = "clamp",
      .summary = "Keeps each colour channel within a range.",
      .details =
          "Values below low become low, and values above high become high. The result equals "
          "NumPy's clip, except that NaN becomes low.",
      .alpha = alpha_is_kept,
      .example = "clamp(10%, 90%)",
      .parameters = {{.name = "low",
                      .kind = Parameter::Kind::pixel_value,
                      .help = "The lowest value that the result may hold.",
                      .positional = true,
                      .fallback = Number(0)},
                     {.name = "high",
                      .kind = Parameter::Kind::pixel_value,
                      .help = "The highest value that the result may hold.",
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
