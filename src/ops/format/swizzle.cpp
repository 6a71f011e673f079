#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_swizzle(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  const std::string& pattern = *step.find<std::string>("pattern");
  // Colour and alpha may change places, so they must have one scale.
  if (pixel.outcome.has_8_bit_levels && !pixel.is_data() &&
      (pattern.size() % 2 == 0 || pattern.find('a') != std::string::npos))
    pixel.convert(Sample::f32);
  std::vector<Value> channels;
  for (const char letter : pattern) {
    channels.push_back(
        letter == '0'   ? planner.program().constant(0, pixel.sample())
        : letter == '1' ? planner.program().constant(pixel.white(), pixel.sample())
                        : pixel.channel(static_cast<int>(std::string_view("rgba").find(letter))));
  }
  if (pixel.has_color() && channels.size() < 3) pixel.outcome.space = ColorSpace::other;
  pixel.set_channels(channels);
}

}  // namespace

Operator define_swizzle() {
  return {
      .name = "swizzle",
      .summary = "Reorders, repeats or drops channels.",
      .details =
          "Each letter of the pattern makes one channel of the result, so one to four letters give "
          "gray, gray with alpha, colour, or colour with alpha. Samples are copied as by NumPy's "
          "indexing. To change only the order of the channels in memory, store the result in a "
          "view that has that order instead.",
      .alpha =
          "The second of two letters, or the fourth of four, becomes alpha. Premultiplied colour "
          "is made straight first.",
      .example = "swizzle(bgr1)",
      .parameters = {{.name = "pattern",
                      .kind = Parameter::Kind::letters,
                      .help = "The source of each channel of the result: r, g, b or a for an input "
                              "channel, 0 for zero, or 1 for full scale.",
                      .positional = true,
                      .required = true}},
      .lower = lower_swizzle,
  };
}

}  // namespace detail

Pipeline swizzle(std::string_view pattern) {
  return detail::single_step("swizzle", {std::string(pattern)});
}

}  // namespace pixfuse
