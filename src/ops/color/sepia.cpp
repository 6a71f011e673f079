#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_sepia(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  const Real amount = number_argument(step, "amount", planner);
  const Triple rgb = pixel.rgb_levels();
  pixel.set_levels(Triple{between(rgb[0], dot(rgb, {0.393, 0.769, 0.189}), amount),
                          between(rgb[1], dot(rgb, {0.349, 0.686, 0.168}), amount),
                          between(rgb[2], dot(rgb, {0.272, 0.534, 0.131}), amount)});
}

}  // namespace

Operator define_sepia() {
  return {
      .name = "sepia",
      .summary = "Tints the picture brown.",
      .details =
          "The step applies the colour matrix of CSS's sepia filter, and matches it to within "
          "rounding. The result is in colour even if the input is gray.",
      .alpha = alpha_is_kept,
      .example = "sepia(80%)",
      .parameters = {{.name = "amount",
                      .kind = Parameter::Kind::number,
                      .help = "The strength of the tint: 0 changes nothing, and 1 is full sepia.",
                      .positional = true,
                      .lowest = 0,
                      .highest = 1,
                      .fallback = Number(1)}},
      .lower = lower_sepia,
  };
}

}  // namespace detail

Pipeline sepia(const Number& amount) {
  return detail::single_step("sepia", {amount});
}

}  // namespace pixfuse
