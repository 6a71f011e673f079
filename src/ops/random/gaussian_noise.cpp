#include "ops/random/shared/drawing.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_gaussian_noise(const Step& step, Planner& planner) {
  const Real sigma = number_argument(step, "sigma", planner);
  const Real mean = number_argument(step, "mean", planner);
  const bool clips = is_on(step, "clip");
  Pixel& pixel = planner.pixel();
  std::size_t channel = 0;
  pixel.change_levels([&](Real v) {
    const Real noisy = v + (mean + sigma * normal_noise(step, channel++, planner)) * pixel.white();
    return clips ? clamped(noisy, 0, pixel.white()) : noisy;
  });
}

}  // namespace

Operator define_gaussian_noise() {
  return {
      .name = "gaussian_noise",
      .summary = "Adds normal noise to each colour sample.",
      .details =
          "As in torchvision's GaussianNoise, each channel of each pixel gets noise of its own. "
          "Integer results are rounded and saturated.",
      .alpha = alpha_is_kept,
      .example = "gaussian_noise(0.1)",
      .parameters = {{"sigma", Parameter::Kind::number,
                      "The noise's standard deviation, as a share of full scale.", true, false, 0,
                      1000, Number(0.1)},
                     {.name = "mean",
                      .kind = Parameter::Kind::number,
                      .help = "The noise's mean, as a share of full scale.",
                      .fallback = Number(0)},
                     switch_parameter("clip",
                                      "Whether the result is clamped to the range from black to "
                                      "white. Set it to false after normalize.",
                                      true)},
      .is_random = true,
      .lower = lower_gaussian_noise,
  };
}

}  // namespace detail

Pipeline gaussian_noise(const Number& sigma, const GaussianNoiseOptions& options) {
  return detail::single_step("gaussian_noise",
                             {sigma, detail::argument(options.mean), options.clip ? 0 : 1});
}

}  // namespace pixfuse
