#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_psnr(const Step& step, Planner& planner) {
  const Pixel other = other_picture(step, planner);
  Pixel& pixel = planner.pixel();
  Pixel errors = pixel;
  combine_colors(errors, other, [&](Value a, Value b) {
    const Real error = pixel.level(a) - pixel.level(b);
    return (error * error).in(planner.program());
  });
  Real sum = errors.level(errors.color[0]);
  for (std::size_t c = 1; c < errors.color.size(); ++c) sum = sum + errors.level(errors.color[c]);
  const double full = pixel.white();
  planner.measure_mean(
      sum, {math::Rule::psnr, 1, full * full * static_cast<double>(errors.color.size())});
}

}  // namespace

Operator define_psnr() {
  return {
      .name = "psnr",
      .summary = "Measures how close the picture is to another, in decibels.",
      .details =
          "The result is one number, the peak signal-to-noise ratio: 10 log10(full scale² / mean "
          "squared error), taken over the colour channels. It is infinite for equal pictures, and "
          "is within 1e-5 of cv::PSNR.",
      .alpha = "Ignored. Premultiplied colour is made straight first.",
      .example = "psnr($other)",
      .parameters = {other_parameter(
          "The picture to compare with, which must have the same size.")},
      .measures = true,
      .second = SecondPicture::colors,
      .lower = lower_psnr,
  };
}

}  // namespace detail

Pipeline psnr(const ImageArgument& other) {
  return detail::single_step("psnr", {detail::argument(other)});
}

}  // namespace pixfuse
