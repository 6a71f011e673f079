#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_levels(const Step& step, Planner& planner) {
  const Real black = level_argument(step, "black", planner);
  const Real range = planner.number(per_item(step, [white = planner.white()](const Step& own) {
    const double first = own.pixel_value("black", white);
    const double last = own.pixel_value("white", white);
    if (first != last) return last - first;
    fail(ErrorCode::invalid_pipeline, "levels: black and white are both {}; they must differ",
         first);
  }));
  const Real exponent =
      planner.number(per_item(step, [](const Step& own) { return 1 / own.number("gamma"); }));
  const Real low = level_argument(step, "out_black", planner);
  const Real high = level_argument(step, "out_white", planner);
  planner.pixel().change_levels([&](Real v) {
    return between(low, high, power(clamped((v - black) / range, 0, 1), exponent));
  });
}

}  // namespace

Operator define_levels() {
  return {
      .name = "levels",
      .summary = "Maps one range of values to another, through a gamma.",
      .details =
          "Values from black to white are stretched to run from out_black to out_white. With t = "
          "(v − black) / (white − black), clamped to the range 0 to 1, a value v becomes out_black "
          "+ (out_white − out_black) t^(1/gamma). That is GIMP's formula, to within rounding.",
      .alpha = alpha_is_kept,
      .example = "levels(10%, 90%, 1.2)",
      .parameters = {{.name = "black",
                      .kind = Parameter::Kind::pixel_value,
                      .help = "The input value that becomes out_black.",
                      .positional = true,
                      .required = true},
                     {.name = "white",
                      .kind = Parameter::Kind::pixel_value,
                      .help = "The input value that becomes out_white.",
                      .positional = true,
                      .required = true},
                     {.name = "gamma",
                      .kind = Parameter::Kind::number,
                      .help =
                          "The gamma: above 1 brightens the midtones, and below 1 darkens them.",
                      .positional = true,
                      .lowest = 0.001,
                      .highest = 1000,
                      .fallback = Number(1)},
                     {.name = "out_black",
                      .kind = Parameter::Kind::pixel_value,
                      .help = "The output value that black is mapped to.",
                      .fallback = Number(0)},
                     {.name = "out_white",
                      .kind = Parameter::Kind::pixel_value,
                      .help = "The output value that white is mapped to.",
                      .fallback = percent(100)}},
      .lower = lower_levels,
  };
}

}  // namespace detail

Pipeline levels(const Number& black, const Number& white, const LevelsOptions& options) {
  return detail::single_step("levels",
                             {black, white, options.gamma, options.out_black, options.out_white});
}

}  // namespace pixfuse
