#include <cmath>

#include "ops/tone/histograms.hpp"

namespace pixfuse {
namespace detail {
namespace {

void make_binary(Level level, Pixel& pixel) {
  const Value white = pixel.premultiplied && pixel.alpha ? *pixel.alpha : pixel.full();
  for (Value& color : pixel.color) {
    if (pixel.premultiplied) color = pixel.program->unpremultiply(color, white);
    color = pixel.program->above(color, level, white);
  }
}

Real thresholded(ThresholdMode mode, Real is_above, Real v, Real level, double full) {
  switch (mode) {
    case ThresholdMode::binary: return choose(is_above, full, 0);
    case ThresholdMode::binary_inv: return choose(is_above, 0, full);
    case ThresholdMode::trunc: return choose(is_above, level, v);
    case ThresholdMode::tozero: return choose(is_above, v, 0);
    default: return choose(is_above, 0, v);
  }
}

}  // namespace

void lower_threshold(const Planner::OfItem<double>& level, ThresholdMode mode, Planner& planner) {
  Pixel& pixel = planner.pixel();
  const double full = full_scale(pixel.sample());
  // A binary result has only two values, and the higher one is the sample type's full scale.
  if (mode <= ThresholdMode::binary_inv) pixel.outcome.has_8_bit_levels = false;
  if (level && mode == ThresholdMode::binary)
    return make_binary(planner.level(pixel.sample(), level), pixel);
  if (level) {
    const Real limit =
        planner.number([level, is_float = pixel.sample() == Sample::f32](const Item& item) {
          return is_float ? level(item) : std::floor(level(item));
        });
    return pixel.change_levels(
        [&](Real v) { return thresholded(mode, v > limit, v, limit, full); });
  }
  const Counted counted(planner);
  const PictureId levels = planner.tabulate(counted.pixel.color, math::Statistic::histogram,
                                            {math::Rule::otsu, counted.bins});
  for (int c = 0; c < std::ssize(pixel.color); ++c) {
    const Real bin = planner.entry(levels, 0, c);
    pixel.color[c] =
        pixel.from_level(thresholded(mode, counted.bin(c) > bin, pixel.level(pixel.color[c]),
                                     bin * (full / (counted.bins - 1)), full));
  }
}

Operator define_threshold() {
  return {
      .name = "threshold",
      .summary = "Sets each colour channel to full scale or 0, by comparing it with a level.",
      .details =
          "By default, a value above the level becomes full scale, and any other value, NaN "
          "included, becomes 0. mode chooses other outcomes. Except for NaN, every mode equals "
          "cv::threshold.",
      .alpha =
          "Kept. With mode=binary and a numeric level, premultiplied colour is compared by its "
          "straight value, and becomes alpha or 0. Otherwise it is made straight first.",
      .example = "gray | threshold(50%)",
      .parameters = {{.name = "level",
                      .kind = Parameter::Kind::pixel_value,
                      .help =
                          "The level that values are compared with; a value equal to it doesn't "
                          "count as above. otsu finds a level for each channel by Otsu's method.",
                      .positional = true,
                      .required = true,
                      .choices = {"otsu"}},
                     threshold_mode_parameter()},
      .lower =
          [](const Step& step, Planner& planner) {
            Planner::OfItem<double> level;
            if (step.find<Number>("level") != nullptr) {
              level = per_item(step, [white = planner.white()](const Step& own) {
                return own.pixel_value("level", white);
              });
            }
            lower_threshold(level, step.choice<ThresholdMode>("mode"), planner);
          },
  };
}

}  // namespace detail

Pipeline threshold(const Number& level) {
  return detail::single_step("threshold", {level});
}

Pipeline threshold_with(const Number& level, ThresholdMode mode) {
  return detail::single_step("threshold", {level, static_cast<int>(mode)});
}

}  // namespace pixfuse
