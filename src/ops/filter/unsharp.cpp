#include "ops/neighbours.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_unsharp(const Step& step, Planner& planner) {
  const double sigma_x = step.number("sigma");
  const double sigma_y = number_or(step, "sigma_y", "sigma");
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.prepare_to_filter();
  const Pixel own = pixel;
  Neighbourhood around =
      neighbourhood(step, planner, gaussian_radius(sigma_x), gaussian_radius(sigma_y));
  around.weighted = own.alpha.has_value();
  add_gaussian_blur(around, sigma_x, sigma_y, planner);

  const Real amount = number_argument(step, "amount", planner);
  for (std::size_t c = 0; c < own.color.size(); ++c) {
    const Real level = own.level(own.color[c]);
    Real detail = level - pixel.level(pixel.color[c]);
    if (step.has("threshold"))
      detail = choose(magnitude(detail) < level_argument(step, "threshold", planner), 0, detail);
    pixel.color[c] = own.from_level(level + amount * detail);
  }
  pixel.alpha = own.alpha;
}

}  // namespace

Operator define_unsharp() {
  return {
      .name = "unsharp",
      .summary = "Sharpens by pushing each pixel away from a Gaussian blur.",
      .details =
          "Each colour value v becomes v + amount × (v − blur), where blur is the rounded result "
          "of gaussian_blur.",
      .alpha =
          "Kept, and the blur is weighted by alpha. Premultiplied colour is made straight first.",
      .example = "unsharp(2, 0.8)",
      .parameters = with_border(
          {sigma_parameter("The standard deviation of the Gaussian blur, in pixels."),
           {"amount", Parameter::Kind::number, "The strength of the sharpening. 0 changes nothing.",
            true, false, 0, 100, Number(1)},
           {.name = "threshold",
            .kind = Parameter::Kind::pixel_value,
            .help = "The smallest difference from the blur that is sharpened. A sample closer to "
                    "the blur is unchanged.",
            .lowest = 0,
            .fallback = Number(0)},
           sigma_y_parameter(false)}),
      .check = check_border,
      .lower = lower_unsharp,
  };
}

}  // namespace detail

Pipeline unsharp(const Number& sigma, const Number& amount, const UnsharpOptions& options) {
  return detail::bordered_step(
      "unsharp",
      {sigma, amount, detail::argument(options.threshold), detail::argument(options.sigma_y)},
      options);
}

}  // namespace pixfuse
