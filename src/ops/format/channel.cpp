#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_channel(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  const int letter = step.choice<int>("channel") % 4;
  if (letter == 3 && !pixel.is_data()) pixel.outcome.has_8_bit_levels = false;
  if (letter == 3 || pixel.has_color()) pixel.outcome.space = ColorSpace::other;
  pixel.set_channels({pixel.channel(letter)});
}

}  // namespace

Operator define_channel() {
  return {
      .name = "channel",
      .summary = "Extracts one channel as a gray picture.",
      .details =
          "The samples are copied unchanged, as by NumPy's indexing. In a gray picture, red, green "
          "and blue all give the gray channel. In a picture without alpha, alpha gives full scale. "
          "Two channels of plain data are called r and g.",
      .alpha = "Removed. Premultiplied colour is made straight first.",
      .example = "channel(g)",
      .parameters = {{.name = "channel",
                      .kind = Parameter::Kind::choice,
                      .help = "The channel to extract.",
                      .positional = true,
                      .required = true,
                      .choices = {"r", "g", "b", "a", "red", "green", "blue", "alpha"}}},
      .lower = lower_channel,
  };
}

}  // namespace detail

Pipeline channel(Channel which) {
  return detail::single_step("channel", {static_cast<int>(which)});
}

}  // namespace pixfuse
