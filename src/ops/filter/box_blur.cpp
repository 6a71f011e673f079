#include <cmath>

#include "ops/define.hpp"

namespace pixfuse {
namespace detail {

namespace {

std::int32_t border_value(const Step& step, Sample sample) {
  const double value = step.pixel_value("value", sample);
  if (sample == Sample::f32) return encode_immediate(value, sample);
  if (value < lowest_value(sample) || value > full_scale(sample)) {
    fail(ErrorCode::invalid_pipeline, "box_blur: value is {}; for {} samples it must be {} to {}",
         value, to_string(sample), lowest_value(sample), full_scale(sample));
  }
  return encode_immediate(std::floor(value + 0.5), sample);
}

void lower_box_blur(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  const BoxFilter box{
      .radius = step.whole_number("radius"),
      .border = step.choice<math::Edge>("border"),
      .border_value = border_value(step, planner.sample()),
      .weighted = pixel.alpha && !pixel.premultiplied &&
                  step.choice<AlphaMode>("alpha") == AlphaMode::weighted,
  };
  if (box.radius > 0) {
    planner.filter(box);
  } else if (box.weighted) {
    // All that is left of the mean is that a transparent pixel's colour is 0.
    for (Value& color : pixel.color) color = planner.program().above(*pixel.alpha, 0, color);
  }
}

}  // namespace

Operator define_box_blur() {
  return {
      .name = "box_blur",
      .summary = "Replaces each pixel with the mean of the square around it.",
      .details =
          "The square is 2 radius + 1 pixels on a side. On integers the mean is exact, then "
          "rounded, halves up. On floats the order of summing is fixed within the window, so a "
          "huge value or a NaN affects only the windows that hold it.",
      .alpha =
          "Colour is weighted by alpha, so hidden colour makes no halo, and is 0 where the whole "
          "window is transparent. With alpha=independent, and in premultiplied formats, alpha is "
          "blurred as a plain channel.",
      .example = "box_blur(5, border=reflect101)",
      .parameters = {{.name = "radius",
                      .kind = Parameter::Kind::whole_number,
                      .help = "Pixels on each side of the centre.",
                      .positional = true,
                      .required = true,
                      .lowest = 0,
                      .highest = max_box_radius},
                     border_parameter(),
                     border_value_parameter(),
                     {.name = "alpha",
                      .kind = Parameter::Kind::choice,
                      .help = "Whether colour is weighted by alpha.",
                      .choices = {"weighted", "independent"}}},
      .check = check_border,
      .lower = lower_box_blur,
  };
}

}  // namespace detail

Pipeline box_blur(const Number& radius, const BlurOptions& options) {
  return detail::single_step(
      "box_blur", {radius, static_cast<int>(options.border), detail::argument(options.value),
                   static_cast<int>(options.alpha)});
}

}  // namespace pixfuse
