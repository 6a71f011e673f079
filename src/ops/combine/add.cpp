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
    // full - ((full - a) - b) is a saturating sum that needs no floats.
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
      .details =
          "The two pictures are added channel by channel. Integer results saturate, and equal "
          "cv::add.",
      .alpha = other_alpha_is_ignored,
      .example = "add(box_blur(2) | brightness(0.3))",
      .parameters = {other_parameter("The picture to add, which must have the same size.")},
      .second = SecondPicture::colors,
      .lower = lower_add,
  };
}

}  // namespace detail

Pipeline add(const ImageArgument& other) {
  return detail::single_step("add", {detail::argument(other)});
}

}  // namespace pixfuse
