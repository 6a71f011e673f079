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
          "On a scale of 0 to 1 it is v^(1/g), as in ImageMagick and GIMP, to within 1e-5 of "
          "itself (2e-5 past 1e±15). A negative value keeps its sign.",
      .alpha = alpha_is_kept,
      .example = "gamma(2.2)",
      .parameters = {{.name = "g",
                      .kind = Parameter::Kind::number,
                      .help = "Above 1 is brighter.",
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
