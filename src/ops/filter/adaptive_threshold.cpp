#include "ops/neighbours.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_adaptive_threshold(const Step& step, Planner& planner) {
  const int radius = step.whole_number("radius");
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.prepare_to_filter();
  const Pixel own = pixel;
  Neighbourhood around = neighbourhood(step, planner, radius, radius);
  around.weighted = own.alpha.has_value();
  if (step.choice<AdaptiveMethod>("method") == AdaptiveMethod::mean) {
    add_box_blur(around, planner);
  } else {
    const double sigma = 0.3 * radius + 0.5;
    add_gaussian_blur(around, sigma, sigma, planner);
  }

  const Real offset = level_argument(step, "offset", planner);
  pixel.outcome.has_8_bit_levels = false;
  const bool is_inverse = step.choice<AdaptiveMode>("mode") == AdaptiveMode::binary_inv;
  for (std::size_t c = 0; c < own.color.size(); ++c) {
    const Real shortfall = pixel.level(pixel.color[c]) - own.level(own.color[c]);
    pixel.color[c] = pixel.from_share(is_inverse ? offset <= shortfall : shortfall < offset);
  }
  pixel.alpha = own.alpha;
}

}  // namespace

Operator define_adaptive_threshold() {
  return {
      .name = "adaptive_threshold",
      .summary = "Thresholds each colour channel at the mean around each pixel.",
      .details =
          "A sample becomes full scale if it is above the rounded local mean minus the offset, and "
          "otherwise 0. With method=mean and a whole offset, the result equals OpenCV's "
          "adaptiveThreshold. method=gaussian uses OpenCV's sigma of 0.3 radius + 0.5, and cuts "
          "the curve off at the radius.",
      .alpha =
          "Kept, and the local mean is weighted by alpha. Premultiplied colour is made straight "
          "first.",
      .example = "adaptive_threshold(7, 2%)",
      .parameters = with_border(
          {radius_parameter(max_box_radius,
                            "How many pixels the window reaches on each side of its centre."),
           {.name = "offset",
            .kind = Parameter::Kind::pixel_value,
            .help = "How far below the local mean the threshold lies.",
            .positional = true,
            .fallback = Number(0)},
           {.name = "method",
            .kind = Parameter::Kind::choice,
            .help = "How the pixels in the window are weighted: equally, or by a Gaussian.",
            .choices = {"mean", "gaussian"}},
           {.name = "mode",
            .kind = Parameter::Kind::choice,
            .help = "Which samples become full scale: binary marks those above the threshold, and "
                    "binary_inv marks the rest.",
            .choices = {"binary", "binary_inv"}}}),
      .check = check_border,
      .lower = lower_adaptive_threshold,
  };
}

}  // namespace detail

Pipeline adaptive_threshold(const Number& radius, const Number& offset,
                            const AdaptiveOptions& options) {
  return detail::bordered_step(
      "adaptive_threshold",
      {radius, offset, static_cast<int>(options.method), static_cast<int>(options.mode)}, options);
}

}  // namespace pixfuse
