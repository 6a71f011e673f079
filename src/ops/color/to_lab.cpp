#include "ops/color/spaces.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_to_lab(const Step& /*step*/, Planner& planner) {
  Pixel& pixel = planner.pixel();
  Triple rgb = pixel.rgb_shares();
  for (Real& v : rgb) v = srgb_to_linear(v);
  const auto root = [](Real t) {
    return choose(t > lab_knee * lab_knee * lab_knee, cube_root(t),
                  times_plus(t, 1 / (3 * lab_knee * lab_knee), 4.0 / 29));
  };
  const Real x = root(fused_dot(rgb, {0.412453 / white_x, 0.357580 / white_x, 0.180423 / white_x}));
  const Real y = root(fused_dot(rgb, {0.212671, 0.715160, 0.072169}));
  const Real z = root(fused_dot(rgb, {0.019334 / white_z, 0.119193 / white_z, 0.950227 / white_z}));
  pixel.set_shares(Triple{(y - 4.0 / 29) * 1.16, times_plus(x - y, 500.0 / 255, 128.0 / 255),
                          times_plus(y - z, 200.0 / 255, 128.0 / 255)});
  pixel.enter_space(ColorSpace::lab);
}

}  // namespace

Operator define_to_lab() {
  return {
      .name = "to_lab",
      .summary = "Converts sRGB to CIE L*a*b*, with the D65 white point.",
      .details =
          "On a scale of 0 to 1, the red channel then holds L / 100, green holds (a + 128) / 255, "
          "and blue holds (b + 128) / 255. For 8-bit samples that is OpenCV's encoding, and the "
          "result is within 3 of OpenCV's.",
      .alpha = alpha_is_kept,
      .example = "to_lab",
      .lower = lower_to_lab,
  };
}

}  // namespace detail

Pipeline to_lab() {
  return detail::single_step("to_lab");
}

}  // namespace pixfuse
