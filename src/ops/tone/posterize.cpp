#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void check_posterize(const Step& step) {
  if (step.has("levels") == step.has("bits"))
    fail(ErrorCode::invalid_pipeline,
         "posterize: give either levels or bits, as in posterize(4) or posterize(bits=2)");
}

void lower_posterize(const Step& step, Planner& planner) {
  const double full = planner.white();
  if (step.has("bits")) {
    const double span = planner.sample() == Sample::f32 ? 1 : full + 1;
    const Real spacing = planner.number(
        per_item(step, [span](const Step& own) { return span / (1 << own.whole_number("bits")); }));
    return planner.pixel().change_levels([&](Real v) { return round_down(v / spacing) * spacing; });
  }
  const Real gaps =
      planner.number(per_item(step, [](const Step& own) { return own.number("levels") - 1; }));
  planner.pixel().change_levels(
      [&](Real v) { return round_half_up(v * gaps / full) * full / gaps; });
}

}  // namespace

Operator define_posterize() {
  return {
      .name = "posterize",
      .summary = "Reduces each colour channel to a few values.",
      .details =
          "With levels, each value is rounded to the nearest of that many values, evenly spaced "
          "from 0 to full scale. With bits, the low bits are cleared, which equals Pillow's "
          "ImageOps.posterize.",
      .alpha = alpha_is_kept,
      .example = "posterize(4)",
      .parameters = {{.name = "levels",
                      .kind = Parameter::Kind::whole_number,
                      .help = "The number of values that each colour channel may take.",
                      .positional = true,
                      .lowest = 2,
                      .highest = 65536},
                     {.name = "bits",
                      .kind = Parameter::Kind::whole_number,
                      .help = "The number of high bits to keep. Give either bits or levels.",
                      .lowest = 1,
                      .highest = 16}},
      .check = check_posterize,
      .lower = lower_posterize,
  };
}

}  // namespace detail

Pipeline posterize(const Number& levels) {
  return detail::single_step("posterize", {levels});
}

Pipeline posterize_bits(const Number& bits) {
  return detail::single_step("posterize", {{}, bits});
}

}  // namespace pixfuse
