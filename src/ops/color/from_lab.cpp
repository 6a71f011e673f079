#include "ops/color/spaces.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_from_lab(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  require_three_channels(step, pixel);
  const auto [l, a, b] = pixel.rgb_shares();
  const auto cube = [](Real t) {
    return choose(t > lab_knee, t * t * t, (t - 4.0 / 29) * (3 * lab_knee * lab_knee));
  };
  const Real y = times_plus(l, 1 / 1.16, 4.0 / 29);
  const Triple xyz{cube(times_plus(a - 128.0 / 255, 255.0 / 500, y)) * white_x, cube(y),
                   cube(times_plus(b - 128.0 / 255, -255.0 / 200, y)) * white_z};
  pixel.set_shares(Triple{linear_to_srgb(fused_dot(xyz, {3.2404813, -1.5371515, -0.4985363})),
                          linear_to_srgb(fused_dot(xyz, {-0.9692549, 1.8759900, 0.0415559})),
                          linear_to_srgb(fused_dot(xyz, {0.0556466, -0.2040413, 1.0573111}))});
  pixel.leave_space(ColorSpace::lab);
}

}  // namespace

Operator define_from_lab() {
  return {
      .name = "from_lab",
      .summary = "Converts CIE L*a*b* to sRGB.",
      .details =
          "This step is the inverse of to_lab. For 8-bit samples the result is within 2 of "
          "OpenCV's, or within 3 for colours outside the sRGB gamut.",
      .alpha = alpha_is_kept,
      .example = "to_lab | from_lab",
      .lower = lower_from_lab,
  };
}

}  // namespace detail

Pipeline from_lab() {
  return detail::single_step("from_lab");
}

}  // namespace pixfuse
