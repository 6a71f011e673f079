#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

// A float doesn't hold the product of two 16-bit samples, but `premultiply` rounds it exactly. It
// takes a negative factor for 0, so the two signs of s16 are multiplied apart.
Value signed_product(const Pixel& pixel, Value a, Value b) {
  ProgramBuilder& program = *pixel.program;
  const Value negated = program.subtract(program.constant(0, Sample::s16), b);
  // Negating -32768 saturates, and so leaves out a / 32767.
  const Real left_out = (pixel.level(b) < -32767) * round_half_up(pixel.level(a) / 32767);
  return pixel.from_level(pixel.level(program.premultiply(a, b)) -
                          pixel.level(program.premultiply(a, negated)) - left_out);
}

// The product of a byte and a 16-bit sample fits a float, and so does the quotient's remainder.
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
          "Full scale counts as 1, and a float may be more, so 1000 times 1.5 is 1500. On 8 bits "
          "it equals cv::multiply with a scale of 1/255.",
      .alpha = other_alpha_is_ignored,
      .example = "multiply(gradient)",
      .parameters = {other_parameter("What it is multiplied by.")},
      .second = SecondPicture::gains,
      .lower = lower_multiply,
  };
}

}  // namespace detail

Pipeline multiply(const ImageArgument& other) {
  return detail::single_step("multiply", {detail::argument(other)});
}

}  // namespace pixfuse
