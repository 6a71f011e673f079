#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_sepia(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  constexpr std::array<std::array<double, 3>, 3> full_tint{
      {{0.393, 0.769, 0.189}, {0.349, 0.686, 0.168}, {0.272, 0.534, 0.131}}};
  const Triple rgb = pixel.rgb_levels();
  Triple tinted;
  for (std::size_t row = 0; row < 3; ++row) {
    Triple weights;
    for (std::size_t c = 0; c < 3; ++c) {
      weights[c] = planner.number(
          per_item(step, [plain = row == c ? 1.0 : 0.0, full = full_tint[row][c]](const Step& own) {
            return plain + (full - plain) * own.number("amount");
          }));
    }
    tinted[row] = fused_dot(rgb, weights);
  }
  pixel.set_levels(tinted);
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
