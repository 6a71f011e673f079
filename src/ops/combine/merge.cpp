#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void check_merge(const Step& step) {
  if (!step.has("r") && !step.has("g") && !step.has("b") && !step.has("a"))
    fail(ErrorCode::invalid_pipeline,
         "merge: give a picture for a channel, as in merge(g=$green, b=$blue)");
}

void lower_merge(const Step& step, Planner& planner) {
  constexpr std::array<std::string_view, 4> names{"r", "g", "b", "a"};
  std::array<std::optional<Value>, names.size()> given;
  for (std::size_t c = 0; c < names.size(); ++c) {
    if (!step.has(names.at(c))) continue;
    Pixel other = matching_picture(step, names.at(c), planner);
    Pixel like = planner.pixel();
    if (names.at(c) == "a" && !like.is_data()) like.outcome.has_8_bit_levels = false;
    other.convert_like(like);
    given.at(c) = luma_of(other);
  }
  Pixel& pixel = planner.pixel();
  if (pixel.color.size() == 2) {
    // As in `Pixel::channel`, g and a are both the second of two channels, and b is an error.
    if (given[2]) static_cast<void>(pixel.channel(2));
    if (given[3]) given[1] = given[3];
  } else if (pixel.color.size() == 1 && (given[0] || given[1] || given[2])) {
    pixel.spread();
    pixel.outcome.space = ColorSpace::other;
  }
  for (std::size_t c = 0; c < pixel.color.size(); ++c)
    pixel.color[c] = given.at(c).value_or(pixel.color[c]);
  if (given[3] && !pixel.is_data()) pixel.alpha = given[3];
}

}  // namespace

Operator define_merge() {
  return {
      .name = "merge",
      .summary = "Replaces channels with other pictures.",
      .details =
          "Each given picture is converted to gray and becomes the channel that it is given for. "
          "The remaining channels are kept. The result equals cv::merge.",
      .alpha = "Kept, unless the argument a is given. The other pictures' alpha is ignored.",
      .example = "merge(channel(b), b=invert | gray)",
      .parameters = {{.name = "r",
                      .kind = Parameter::Kind::image,
                      .help = "The picture that becomes the red channel.",
                      .positional = true},
                     {.name = "g",
                      .kind = Parameter::Kind::image,
                      .help = "The picture that becomes the green channel.",
                      .positional = true},
                     {.name = "b",
                      .kind = Parameter::Kind::image,
                      .help = "The picture that becomes the blue channel.",
                      .positional = true},
                     {.name = "a",
                      .kind = Parameter::Kind::image,
                      .help = "The picture that becomes the alpha channel.",
                      .positional = true}},
      .check = check_merge,
      .lower = lower_merge,
  };
}

}  // namespace detail

Pipeline merge(const MergeChannels& channels) {
  return detail::single_step("merge", {detail::argument(channels.r), detail::argument(channels.g),
                                       detail::argument(channels.b), detail::argument(channels.a)});
}

}  // namespace pixfuse
