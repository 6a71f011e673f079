#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

// Multiplies two s16 samples. A float can't hold their product, but `premultiply` rounds it
// exactly. `premultiply` treats a negative factor as 0, so positive and negative factors are
// multiplied separately.
Value signed_product(const Pixel& pixel, Value a, Value b) {
  ProgramBuilder& program = *pixel.program;
  const Value negated = program.subtract(program.constant(0, Sample::s16), b);
  // Negating -32768 saturates, and so leaves out a / 32767.
  const Real left_out = (pixel.level(b) < -32767) * round_half_up(pixel.level(a) / 32767);
  return pixel.from_level(pixel.level(program.premultiply(a, b)) -
                          pixel.level(program.premultiply(a, negated)) - left_out);
}

// Multiplies a u8 sample by a u16 factor, with exact rounding. A float holds their product, and
// also the remainder that corrects the quotient.
Value byte_product(const Pixel& pixel, Value a, Value b) {
  const Real product = pixel.level(a) * pixel.level(b);
  const Real nearest = round_half_up(product / 65535);
  return pixel.from_level(nearest - (product - nearest * 65535 < -32767));
}

void lower_multiply(const Step& step, Planner& planner) {
  const Pixel other = matching_picture(step, "other", planner);
  Pixel& pixel = planner.pixel();
  ProgramBuilder& program = planner.program();
  const Sample own = pixel.sample();
  const Sample factor = other.sample();
  combine_colors(pixel, other, [&](Value a, Value b) {
    if (own == Sample::u16 && is_unsigned(factor))
      return program.premultiply(a, program.convert(b, own));
    if (own == Sample::u8 && factor == Sample::u16) return byte_product(pixel, a, b);
    if (own == Sample::s16 && factor == own && !other.outcome.has_8_bit_levels)
      return signed_product(pixel, a, b);
    return pixel.from_level(pixel.level(a) * other.share(b));
  });
}

}  // namespace

Operator define_multiply() {
  return {
      .name = "multiply",
      .summary = "Multiplies by another picture's colour.",
      .details =
          "Each colour value is multiplied by the other picture's, whose full scale counts as 1. A "
          "float factor may exceed 1, so 1000 times 1.5 is 1500. For 8-bit samples the result "
          "equals cv::multiply with a scale of 1/255.",
      .alpha = other_alpha_is_ignored,
      .example = "multiply(gradient)",
      .parameters = {other_parameter("The picture to multiply by, which must have the same size.")},
      .second = SecondPicture::gains,
      .lower = lower_multiply,
  };
}

}  // namespace detail

Pipeline multiply(const ImageArgument& other) {
  return detail::single_step("multiply", {detail::argument(other)});
}

}  // namespace pixfuse
