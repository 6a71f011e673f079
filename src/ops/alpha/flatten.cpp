#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

// Composites over white with exact rounding: the colour's distance from white is multiplied by
// alpha.
Value over_white(const Pixel& pixel, Value color, Value alpha) {
  ProgramBuilder& program = *pixel.program;
  return program.subtract(pixel.full(),
                          pixel.premultiplied
                              ? program.subtract(alpha, color)
                              : program.premultiply(program.subtract(pixel.full(), color), alpha));
}

void lower_flatten(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.require_picture();
  if (!pixel.alpha) return;
  const Paint background(step, "background", planner);
  if (background.color.size() == 3) pixel.spread();
  const bool is_exact =
      step.find<List>("background")->word == "white" && is_unsigned(pixel.sample());
  const Real alpha = pixel.alpha_share();
  for (std::size_t c = 0; c < pixel.color.size(); ++c) {
    if (is_exact) {
      pixel.color[c] = over_white(pixel, pixel.color[c], *pixel.alpha);
      continue;
    }
    const Real v = pixel.level(pixel.color[c]);
    pixel.color[c] = pixel.from_level((pixel.premultiplied ? v : choose(alpha, v * alpha, 0)) +
                                      background[c] * (1 - alpha));
  }
  pixel.alpha.reset();
  pixel.premultiplied = pixel.stays_premultiplied = false;
}

}  // namespace

Operator define_flatten() {
  return {
      .name = "flatten",
      .summary = "Lays the picture over a solid colour.",
      .details =
          "Each colour value v becomes v × alpha + background × (1 − alpha), which is within 1 of "
          "Pillow's alpha_composite. The result is in colour if the picture or the background is. "
          "A picture without alpha is unchanged.",
      .alpha = "Removed.",
      .example = "flatten(#336699)",
      .parameters = {{.name = "background",
                      .kind = Parameter::Kind::color,
                      .help = "The colour that shows through where the picture is transparent.",
                      .positional = true,
                      .fallback = List{{percent(100)}, "white"},
                      .counts = {1, 3}}},
      .lower = lower_flatten,
  };
}

}  // namespace detail

Pipeline flatten(const Color& background) {
  return detail::single_step("flatten", {detail::argument(background)});
}

}  // namespace pixfuse
