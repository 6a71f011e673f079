#include "ops/neighbours.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_gaussian_blur(const Step& step, Planner& planner) {
  const double sigma_x = step.number("sigma");
  const double sigma_y = number_or(step, "sigma_y", "sigma");
  add_gaussian_blur(averaging(step, planner, gaussian_radius(sigma_x), gaussian_radius(sigma_y)),
                    sigma_x, sigma_y, planner);
}

}  // namespace

Operator define_gaussian_blur() {
  return {
      .name = "gaussian_blur",
      .summary = "Blurs with a Gaussian kernel.",
      .details =
          "Each pixel becomes a weighted mean of its neighbours. The Gaussian is sampled at whole "
          "offsets out to ceil(3 sigma) and normalised, and a flat area stays flat. The result is "
          "within 1 of a float64 computation for 8-bit samples, and within 1/16384 of full scale "
          "for deeper ones.",
      .alpha = alpha_weights_color,
      .example = "gaussian_blur(1.5)",
      .parameters = with_border_and_alpha(
          {sigma_parameter("The standard deviation of the Gaussian, in pixels."),
           sigma_y_parameter(true)}),
      .check = check_border,
      .lower = lower_gaussian_blur,
  };
}

}  // namespace detail

Pipeline gaussian_blur(const Number& sigma, const GaussianOptions& options) {
  return detail::bordered_step("gaussian_blur", {sigma, detail::argument(options.sigma_y)},
                               options);
}

}  // namespace pixfuse
