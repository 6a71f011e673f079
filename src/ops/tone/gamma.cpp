#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_gamma(const Step& step, Planner& planner) {
  const Real exponent =
      planner.number(per_item(step, [](const Step& own) { return 1 / own.number("g"); }));
  planner.pixel().change_shares(
      [&](Real v) { return power(magnitude(v), exponent) * choose(v < 0, -1, 1); });
}

}  // namespace

Operator define_gamma() {
  return {
      .name = "gamma",
      .summary = "Brightens the midtones, or darkens them.",
      .details =
          "On a scale of 0 to 1, each colour value v becomes v^(1/g), as in ImageMagick and GIMP. "
          "The relative error is at most 1e-5, or 2e-5 for results below 1e-15 or above 1e15. A "
          "negative value keeps its sign.",
      .alpha = alpha_is_kept,
      .example = "gamma(2.2)",
      .parameters = {{.name = "g",
                      .kind = Parameter::Kind::number,
                      .help =
                          "The gamma: above 1 brightens the midtones, and below 1 darkens them.",
                      .positional = true,
                      .required = true,
                      .lowest = 0.001,
                      .highest = 1000}},
      .lower = lower_gamma,
  };
}

}  // namespace detail

Pipeline gamma(const Number& g) {
  return detail::single_step("gamma", {g});
}

}  // namespace pixfuse
