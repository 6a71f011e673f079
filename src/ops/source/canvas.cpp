#include "ops/define.hpp"
#include "ops/source/sources.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_canvas(const Step& step, Planner& planner) {
  Pixel& pixel = start_source(step, planner);
  const Paint paint(step, "color", planner);
  pixel.set_levels(Triple{paint[0], paint[1], paint[2]});
  if (paint.alpha) pixel.alpha = pixel.from_level(*paint.alpha);
}

}  // namespace

Operator define_canvas() {
  return {
      .name = "canvas",
      .summary = "Makes a picture of one colour.",
      .details = "The result is an RGB picture filled with the colour, for later steps to draw on.",
      .alpha = "The result has alpha only if the colour does.",
      .example = "canvas(64, 48, orange)",
      .parameters = source_parameters({{.name = "color",
                                        .kind = Parameter::Kind::color,
                                        .help = "The colour of every pixel.",
                                        .positional = true,
                                        .fallback = List{{Number(0)}, "black"},
                                        .counts = {1, 2, 3, 4}}}),
      .is_source = true,
      .check = check_source,
      .lower = lower_canvas,
  };
}

}  // namespace detail

Pipeline canvas(const Number& width, const Number& height, const Color& color, Sample sample) {
  return detail::single_step("canvas",
                             {width, height, detail::argument(color), static_cast<int>(sample)});
}

}  // namespace pixfuse
