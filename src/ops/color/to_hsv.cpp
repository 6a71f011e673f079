#include "ops/color/spaces.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_to_hsv(const Step& /*step*/, Planner& planner) {
  Pixel& pixel = planner.pixel();
  // Whole levels that aren't 0 are at least 1, which spares the tests for gray and for black.
  const bool is_whole = is_unsigned(pixel.sample());
  const auto [sixths, value, chroma] = hue_value_chroma(pixel.rgb_levels(), is_whole);
  const double white = pixel.white();
  const Real saturation =
      is_whole ? chroma * white / greatest(value, 1) : choose(value > 0, chroma * white / value, 0);
  pixel.set_levels(Triple{sixths * (white / 6), saturation, value});
  pixel.enter_space(ColorSpace::hsv);
}

}  // namespace

Operator define_to_hsv() {
  return {
      .name = "to_hsv",
      .summary = "Converts RGB to hue, saturation and value.",
      .details =
          "Hue, saturation and value take the places of red, green and blue. Each runs from 0 to "
          "full scale, which for hue stands for 360 degrees. On a scale of 0 to 1 they are within "
          "1e-4 of OpenCV's conversion in floats, for colours at least 1/255 away from gray.",
      .alpha = alpha_is_kept,
      .example = "to_hsv",
      .lower = lower_to_hsv,
  };
}

}  // namespace detail

Pipeline to_hsv() {
  return detail::single_step("to_hsv");
}

}  // namespace pixfuse
