#include "ops/objects/foreground.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_color_labels(const Step& /*step*/, Planner& planner) {
  Pixel& pixel = planner.pixel();
  ProgramBuilder& program = planner.program();
  Pixel labels = pixel;
  if (!labels.is_i32) {
    labels = {&program, pixel.domain, {luma_of(pixel)}};
    labels.convert(Sample::i32);
  }
  const Real low = labels.level(labels.color[0]);
  const Real high = labels.level(labels.color[1]);
  const auto fraction = [](Real value) { return value - round_down(value); };
  // Steps of the golden ratio keep the hues of nearby labels far apart.
  const Real hue = fraction(low * 0.618034 + fraction(high * 0.754878));
  const Real brightness = choose(low + high, 255 - 70 * fraction(low * 0.414214), 0);
  std::vector<Value> color;
  for (const double turn : {0.0, 2.0 / 3, 1.0 / 3}) {
    const Real share = clamped(magnitude(6 * fraction(hue + turn) - 3) - 1, 0, 1);
    color.push_back(program.round((brightness * (0.25 + 0.75 * share)).in(program), Sample::u8));
  }
  pixel = {&program, pixel.domain, color};
  pixel.outcome.space = ColorSpace::other;
}

}  // namespace

Operator define_color_labels() {
  return {
      .name = "color_labels",
      .summary = "Gives each label a bright colour, and 0 black.",
      .details =
          "The result is rgb8. A label always has the same colour, and labels that are close "
          "in number differ widely. In a picture that isn't gray32i, each gray level is a "
          "label.",
      .alpha = alpha_is_dropped_unread,
      .example = "gray | threshold(60%) | label | color_labels",
      .takes_labels = true,
      .lower = lower_color_labels,
  };
}

}  // namespace detail

Pipeline color_labels() {
  return detail::single_step("color_labels");
}

}  // namespace pixfuse
