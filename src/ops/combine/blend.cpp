#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_blend(const Step& step, Planner& planner) {
  const Pixel other = other_picture(step, planner);
  Pixel& pixel = planner.pixel();
  const Real amount = number_argument(step, "amount", planner);
  const Real own_weight = pixel.alpha_share() * (1 - amount);
  const Real other_weight = other.alpha_share() * amount;
  weigh_colors(pixel, own_weight, other, other_weight);
  if (pixel.alpha || other.alpha) {
    pixel.require_picture();
    pixel.alpha = pixel.from_alpha_share(own_weight + other_weight);
  }
}

}  // namespace

Operator define_blend() {
  return {
      .name = "blend",
      .summary = "Mixes in another picture.",
      .details =
          "Each colour value v becomes v × (1 − amount) + other × amount. The result is within 1 "
          "of cv::addWeighted, which rounds halves to even.",
      .alpha =
          "Mixed in the same proportion if either picture has alpha. Colour is then weighted by "
          "alpha.",
      .example = "blend($other, 0.25)",
      .parameters = {other_parameter("The picture to mix in, which must have the same size."),
                     {.name = "amount",
                      .kind = Parameter::Kind::number,
                      .help = "The other picture's share of the mix: 0 gives this picture, and 1 "
                              "gives the other.",
                      .positional = true,
                      .lowest = 0,
                      .highest = 1,
                      .fallback = Number(0.5)}},
      .second = SecondPicture::colors,
      .lower = lower_blend,
  };
}

}  // namespace detail

Pipeline blend(const ImageArgument& other, const Number& amount) {
  return detail::single_step("blend", {detail::argument(other), amount});
}

}  // namespace pixfuse
