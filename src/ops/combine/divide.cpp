#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

// For each of the divisor's colour channels, the level that leaves the picture unchanged.
Reals neutral_levels(const Step& step, Pixel& divisor, Planner& planner) {
  if (step.find<Number>("level") != nullptr) {
    const Real level = planner.number(per_item(step, [white = divisor.white()](const Step& own) {
      return own.pixel_value("level", white);
    }));
    Reals levels(divisor.color.size(), level);
    return levels;
  }
  planner.hold(divisor);
  const PictureId means =
      planner.tabulate(divisor.color, math::Statistic::mean, {math::Rule::narrow, 1});
  Reals levels;
  for (int c = 0; c < std::ssize(divisor.color); ++c) levels.push_back(planner.entry(means, 0, c));
  return levels;
}

void lower_divide(const Step& step, Planner& planner) {
  Pixel divisor = matching_picture(step, "other", planner);
  const Reals levels = neutral_levels(step, divisor, planner);
  Pixel& pixel = planner.pixel();
  combine_colors(pixel, divisor, [&](Value a, Value b) {
    const Real neutral = levels[std::ranges::find(divisor.color, b) - divisor.color.begin()];
    const Real quotient = pixel.level(a) * neutral / divisor.level(b);
    return pixel.from_level(pixel.sample() == Sample::f32 ? quotient
                                                          : choose(divisor.level(b), quotient, 0));
  });
}

}  // namespace

Operator define_divide() {
  return {
      .name = "divide",
      .summary = "Divides by another picture's colour, which evens out lighting.",
      .details =
          "Each colour value v becomes v × level / other. So divide($flat, mean) corrects a "
          "picture "
          "by a flat field and keeps its brightness, and divide(gaussian_blur(30)) makes a page's "
          "paper white. Where the other picture is 0, an integer result is 0, and a float is "
          "infinite or NaN. For integers the result is within 1 of cv::divide with the level as "
          "its "
          "scale.",
      .alpha = other_alpha_is_ignored,
      .example = "divide(box_blur(8), 60%)",
      .parameters = {other_parameter("The picture to divide by, which must have the same size."),
                     {.name = "level",
                      .kind = Parameter::Kind::pixel_value,
                      .help =
                          "The value of the other picture, in its own units, that leaves a pixel "
                          "unchanged. mean takes the mean of each of that picture's channels.",
                      .positional = true,
                      .fallback = percent(100),
                      .choices = {"mean"}}},
      .second = SecondPicture::gains,
      .lower = lower_divide,
  };
}

}  // namespace detail

Pipeline divide(const ImageArgument& other, const std::optional<Number>& level) {
  return detail::single_step("divide", {detail::argument(other), detail::argument(level)});
}

Pipeline divide_by_flat_field(const ImageArgument& other) {
  return detail::single_step("divide", {detail::argument(other), 0});
}

}  // namespace pixfuse
