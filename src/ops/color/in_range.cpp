#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_in_range(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  const Paint low(step, "low", planner);
  const Paint high(step, "high", planner);
  const Triple rgb = pixel.rgb_levels();
  // A gray picture's level is compared only with the narrowest bounds.
  Real result = full_scale(pixel.sample());
  for (std::size_t c = 0; c < pixel.color.size(); ++c) {
    const Real from = pixel.has_color() ? low[c] : greatest(greatest(low[0], low[1]), low[2]);
    const Real to = pixel.has_color() ? high[c] : least(least(high[0], high[1]), high[2]);
    result = choose(from <= rgb[c], choose(rgb[c] <= to, result, 0), 0);
  }
  pixel.set_levels({&result, 1});
  pixel.outcome.space = ColorSpace::other;
  pixel.outcome.has_8_bit_levels = false;
}

}  // namespace

Operator define_in_range() {
  return {
      .name = "in_range",
      .summary = "Marks the pixels whose colour lies between two others.",
      .details =
          "The result is a gray mask: full scale where every colour channel lies from low to high, "
          "inclusive, and 0 elsewhere. It equals cv::inRange.",
      .alpha = alpha_is_kept,
      .example = "in_range([20%, 0, 0], [100%, 60%, 60%])",
      .parameters =
          {{.name = "low",
            .kind = Parameter::Kind::color,
            .help = "The lowest value that passes: one for all colour channels, or one for each.",
            .positional = true,
            .required = true,
            .counts = {1, 3}},
           {.name = "high",
            .kind = Parameter::Kind::color,
            .help = "The highest value that passes: one for all colour channels, or one for each.",
            .positional = true,
            .required = true,
            .counts = {1, 3}}},
      .lower = lower_in_range,
  };
}

}  // namespace detail

Pipeline in_range(const Color& low, const Color& high) {
  return detail::single_step("in_range", {detail::argument(low), detail::argument(high)});
}

}  // namespace pixfuse
