#include "ops/define.hpp"
#include "ops/tone/histograms.hpp"

namespace pixfuse {
namespace detail {
namespace {

// A table with a row for each colour channel: its least and its greatest finite level.
PictureId find_ranges(Planner& planner) {
  return planner.tabulate(planner.pixel().color, math::Statistic::range, {math::Rule::narrow, 2});
}

// Stretches each float channel so that its finite extremes become 0 and 1. A flat channel becomes
// NaN, and so is counted in one bin.
void stretch_floats(PictureId ranges, Planner& planner) {
  Pixel& pixel = planner.pixel();
  for (int c = 0; c < std::ssize(pixel.color); ++c) {
    // The values are halved so that their range can't overflow.
    const Real low = planner.entry(ranges, 0, c) * 0.5;
    pixel.color[c] = pixel.from_level((pixel.level(pixel.color[c]) * 0.5 - low) /
                                      (planner.entry(ranges, 1, c) * 0.5 - low));
  }
}

// With no cutoff, the extremes take the place of a histogram.
void stretch_between_extremes(Planner& planner) {
  Pixel& pixel = planner.pixel();
  const Pixel given = pixel;
  const PictureId ranges = find_ranges(planner);
  const Sample sample = pixel.sample();
  if (sample == Sample::f32) stretch_floats(ranges, planner);
  const double full = full_scale(sample);
  for (int c = 0; c < std::ssize(pixel.color); ++c) {
    const Real low = planner.entry(ranges, 0, c);
    const Real high = planner.entry(ranges, 1, c);
    const Real level = pixel.level(pixel.color[c]);
    // Bytes go through a lookup, so only they can afford to divide.
    pixel.color[c] = pixel.from_level(
        sample == Sample::f32
            ? choose(low * 0.5 < high * 0.5, clamped(level, 0, 1), given.level(given.color[c]))
        : sample == Sample::u8
            ? choose(low < high, (level - low) * full / (high - low), level)
            : (level - choose(low < high, low, 0)) * choose(low < high, full / (high - low), 1));
  }
}

void lower_auto_contrast(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.hold(pixel);
  pixel.outcome.has_8_bit_levels = false;
  if (const Number& cutoff = *step.find<Number>("cutoff");
      cutoff.is_constant() && cutoff.value() == 0)
    return stretch_between_extremes(planner);
  const std::vector<Value> given = pixel.color;
  const bool is_float = pixel.sample() == Sample::f32;
  Pixel counted = pixel;
  if (is_float) {
    stretch_floats(find_ranges(planner), planner);
    counted = pixel;
    counted.convert(Sample::u16);
  }
  const int bins = counted.sample() == Sample::u8 ? 256 : 65536;
  const PictureId bounds = planner.tabulate(counted.color, math::Statistic::histogram,
                                            {math::Rule::bounds, bins, step.number("cutoff")});
  const double full = full_scale(pixel.sample());
  for (int c = 0; c < std::ssize(given); ++c) {
    const auto bound = [&](int end) {
      const Real bin = planner.entry(bounds, end, c);
      return is_float ? bin / 65535 : bin + lowest_value(pixel.sample());
    };
    const Real stretched = (pixel.level(pixel.color[c]) - bound(0)) * full / (bound(1) - bound(0));
    pixel.color[c] = pixel.from_level(
        choose(bound(0) < bound(1), clamped(stretched, 0, full), pixel.level(given[c])));
  }
}

}  // namespace

Operator define_auto_contrast() {
  return {
      .name = "auto_contrast",
      .summary = "Stretches each colour channel to fill the range from black to white.",
      .details =
          "Each channel's darkest value becomes 0 and its brightest becomes full scale. A flat "
          "channel is unchanged. The result is within 1 of Pillow's ImageOps.autocontrast, which "
          "truncates. Floats are stretched between their finite extremes, even those outside 0 to "
          "1, and the cutoff is found in 65536 bins between those extremes.",
      .alpha = alpha_is_not_counted,
      .example = "auto_contrast(1%)",
      .parameters =
          {{.name = "cutoff",
            .kind = Parameter::Kind::number,
            .help =
                "The fraction of the pixels that is clipped at each end of the range, such as 1%.",
            .positional = true,
            .lowest = 0,
            .highest = 0.5,
            .fallback = Number(0)}},
      .lower = lower_auto_contrast,
  };
}

}  // namespace detail

Pipeline auto_contrast(const Number& cutoff) {
  return detail::single_step("auto_contrast", {cutoff});
}

}  // namespace pixfuse
