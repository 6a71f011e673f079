#include "ops/define.hpp"
#include "ops/source/sources.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_noise(const Step& step, Planner& planner) {
  Pixel& pixel = start_source(step, planner);
  const double levels = full_scale(pixel.sample()) + 1;
  for (math::u32 c = 0; c < 3; ++c) {
    // Each channel's key is the top 24 bits of a hash of the seed, since a float holds no more.
    const Real key = planner.number(per_item(step, [c](const Step& own) -> double {
      return math::stir(math::stir(static_cast<math::u32>(own.number("seed"))) + c) >> 8;
    }));
    const Real share = scatter(planner.position(Opcode::x), planner.position(Opcode::y), key);
    pixel.color[c] =
        pixel.from_level(pixel.sample() == Sample::f32 ? share : round_down(share * levels));
  }
}

}  // namespace

Operator define_noise() {
  return {
      .name = "noise",
      .summary = "Makes a picture of random values.",
      .details =
          "The result is an RGB picture whose samples are uniformly distributed from 0 to full "
          "scale. Each sample depends only on the seed, its position and its channel, so it is the "
          "same on every device and at every picture size.",
      .alpha = "The result has no alpha.",
      .example = "noise(64, 48, 7)",
      .parameters = source_parameters(
          {{.name = "seed",
            .kind = Parameter::Kind::whole_number,
            .help = "The random seed. The same seed always gives the same picture.",
            .positional = true,
            .lowest = 0,
            .highest = UINT32_MAX,
            .fallback = Number(0)}}),
      .is_source = true,
      .check = check_source,
      .lower = lower_noise,
  };
}

}  // namespace detail

Pipeline noise(const Number& width, const Number& height, const Number& seed, Sample sample) {
  return detail::single_step("noise", {width, height, seed, static_cast<int>(sample)});
}

}  // namespace pixfuse
