#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_channel(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  pixel.spread();
  const int index = step.choice<int>("channel") % 4;
  pixel.set_channels({index < 3 ? pixel.color[index] : pixel.alpha.value_or(pixel.full())});
}

}  // namespace

Operator define_channel() {
  return {
      .name = "channel",
      .summary = "Takes one channel, as gray.",
      .details =
          "Gray is each of red, green and blue, and a missing alpha is full scale. It equals "
          "NumPy's indexing.",
      .alpha = "Removed. Premultiplied colour is made straight first.",
      .example = "channel(g)",
      .parameters = {{.name = "channel",
                      .kind = Parameter::Kind::choice,
                      .help = "Which one.",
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
