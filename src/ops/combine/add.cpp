#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_add(const Step& step, Planner& planner) {
  const Pixel other = other_picture(step, planner);
  Pixel& pixel = planner.pixel();
  ProgramBuilder& program = planner.program();
  const bool is_plain_sum = is_unsigned(pixel.sample()) && other.sample() == pixel.sample();
  combine_colors(pixel, other, [&](Value a, Value b) {
    // Subtracting from the room that is left saturates, and needs no floats.
    if (is_plain_sum)
      return program.subtract(pixel.full(), program.subtract(program.subtract(pixel.full(), a), b));
    return pixel.from_level(pixel.level(a) + pixel.level(b));
  });
}

}  // namespace

Operator define_add() {
  return {
      .name = "add",
      .summary = "Adds another picture's colour.",
      .details = "Integers saturate, and equal cv::add.",
      .alpha = other_alpha_is_ignored,
      .example = "add(box_blur(2) | brightness(0.3))",
      .parameters = {other_parameter("What is added.")},
      .second = SecondPicture::colors,
      .lower = lower_add,
  };
}

}  // namespace detail

Pipeline add(const ImageArgument& other) {
  return detail::single_step("add", {detail::argument(other)});
}

}  // namespace pixfuse
