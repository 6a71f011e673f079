#include "ops/random/shared/policy.hpp"

#include <cmath>

#include "ops/random/shared/adjustments.hpp"
#include "ops/random/shared/drawing.hpp"

namespace pixfuse::detail {
namespace {

enum class Change {
  identity,
  shear_x,
  shear_y,
  shift_x,
  shift_y,
  rotate,
  brightness,
  saturation,
  contrast,
  sharpness,
  posterize,
  solarize,
  auto_contrast,
  equalize
};

// `amount` is the signed share of the limits.
Matrix3 policy_matrix(Change change, const PolicyLimits& limits, double amount, Size size) {
  // A shear leaves the picture's top left corner, which is (-0.5, -0.5), where it is.
  const double slope = amount * limits.shear;
  if (change == Change::shear_x) return {1, slope, slope / 2, 0, 1, 0, 0, 0, 1};
  if (change == Change::shear_y) return {1, 0, 0, slope, 1, slope / 2, 0, 0, 1};
  const auto shift = [&](std::int32_t side) {
    return std::trunc(amount * (limits.shift_pixels + limits.shift_share * side));
  };
  AffineMove move;
  if (change == Change::shift_x) move.shift[0] = shift(size.width);
  if (change == Change::shift_y) move.shift[1] = shift(size.height);
  if (change == Change::rotate) move.degrees = -amount * limits.degrees;
  return move.to_source(size);
}

void drop_low_bits(Real spacing, Pixel& pixel) {
  // Float white belongs to the highest level, as it does in an integer type.
  const bool is_float = pixel.sample() == Sample::f32;
  pixel.change_levels([&](Real v) {
    const Real kept = round_down(v / spacing) * spacing;
    return is_float ? clamped(kept, 0, 1 - spacing) : kept;
  });
}

}  // namespace

void lower_policy_change(const Step& step, int change, const PolicyLimits& limits,
                         double (*strength)(const Step& step), std::uint64_t part,
                         Planner& planner) {
  planner.pixel().require_picture();
  planner.pixel().unpremultiply();
  // The warp is made for every change, because its colour may add channels to the picture.
  const Warp warp = warp_of(step, planner);
  const auto amount = [=](const Step& own) {
    return own.draws(part).chance(0.5) ? -strength(own) : strength(own);
  };
  const auto number = [&](const auto& of_step) { return planner.number(per_item(step, of_step)); };
  const auto factor = [&] {
    return number([=](const Step& own) { return 1 + amount(own) * limits.enhancement; });
  };
  const double white = planner.white();
  const double span = planner.sample() == Sample::f32 ? 1 : white + 1;
  planner.fenced([&] {
    switch (const auto drawn = static_cast<Change>(change)) {
      case Change::identity: return;
      case Change::shear_x:
      case Change::shear_y:
      case Change::shift_x:
      case Change::shift_y:
      case Change::rotate:
        return planner.reshape(per_item(step, [=](const Step& own, Size picture) {
          return warped(warp, policy_matrix(drawn, limits, amount(own), picture), picture);
        }));
      case Change::brightness: return adjust_brightness(factor(), planner);
      case Change::saturation: return adjust_saturation(factor(), planner);
      case Change::contrast: return adjust_contrast(factor(), planner);
      case Change::sharpness: return adjust_sharpness(step, factor(), planner);
      case Change::posterize:
        return drop_low_bits(
            number([=](const Step& own) {
              return std::ldexp(
                  span, -static_cast<int>(std::nearbyint(8 - strength(own) * limits.dropped_bits)));
            }),
            planner.pixel());
      case Change::solarize: {
        const Real level = number([=](const Step& own) { return (1 - strength(own)) * white; });
        return planner.pixel().change_levels(
            [&](Real v) { return choose(v < level, v, white - v); });
      }
      case Change::auto_contrast: return lower_part(step, "auto_contrast", {}, planner);
      case Change::equalize: return equalize_as_pillow(planner);
    }
  });
}

Parameter magnitude_bins_parameter() {
  return {"num_magnitude_bins",
          Parameter::Kind::whole_number,
          "The number of strengths, which are evenly spaced from none to the strongest.",
          true,
          false,
          2,
          65536,
          Number(31)};
}

}  // namespace pixfuse::detail
