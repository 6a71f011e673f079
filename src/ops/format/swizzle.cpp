#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_swizzle(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  pixel.spread();
  const std::array sources{pixel.color[0],
                           pixel.color[1],
                           pixel.color[2],
                           pixel.alpha.value_or(pixel.full()),
                           planner.program().constant(0, pixel.sample()),
                           pixel.full()};
  std::vector<Value> channels;
  for (const char letter : *step.find<std::string>("pattern"))
    channels.push_back(sources.at(std::string_view("rgba01").find(letter)));
  pixel.set_channels(channels);
}

}  // namespace

Operator define_swizzle() {
  return {
      .name = "swizzle",
      .summary = "Picks the channels of the result, in order.",
      .details =
          "One to four letters make gray, gray with alpha, colour, or colour with alpha. 0 is zero "
          "and 1 is full scale. It equals NumPy's indexing. To change only the order in memory, "
          "store the result in a view of that order.",
      .alpha =
          "The second of two letters, or the fourth of four. Premultiplied colour is made straight "
          "first.",
      .example = "swizzle(bgr1)",
      .parameters = {{.name = "pattern",
                      .kind = Parameter::Kind::letters,
                      .help = "Where each channel comes from.",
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
