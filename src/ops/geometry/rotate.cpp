#include <cmath>

#include "ops/warping.hpp"
#include "plan/weights.hpp"

namespace pixfuse {
namespace detail {
namespace {

// Rotates by flipping and transposing. The flip comes first, since mirrored pixels are faster to
// read than to store.
void turn_by_quarters(Planner& planner, int quarters) {
  if (quarters != 0) add_flip(planner, quarters != 3, quarters != 1);
  if (quarters % 2 == 1) add_transposition(planner);
}

constexpr int not_by_quarters = -1;

// The item's angle in quarter turns, if flipping and transposing give the whole result. Otherwise
// `not_by_quarters`.
int quarters_of(const Step& step, Size own, bool expands) {
  const double degrees = std::fmod(step.number("degrees"), 360);
  const bool may_swap_sides = expands || (step.item->knows_sizes() && own.width == own.height);
  if (degrees != std::trunc(degrees) ||
      static_cast<int>(degrees) % (may_swap_sides ? 90 : 180) != 0)
    return not_by_quarters;
  return (static_cast<int>(degrees) / 90 + 4) % 4;
}

Reshaping rotation_of(const Step& step, Size own, const Warp& warp, bool expands) {
  const double half_turns = std::fmod(step.number("degrees"), 360) / 180;
  const double sine = portable_sine(half_turns);
  const double cosine = portable_sine(half_turns + 0.5);
  const auto extent = [&](int along, int across) {
    return std::ceil(along * std::abs(cosine) + across * std::abs(sine) - 1e-6);
  };
  const Size size =
      expands ? checked_size(step, extent(own.width, own.height), extent(own.height, own.width))
              : own;
  const double x = (size.width - 1) / 2.0;
  const double y = (size.height - 1) / 2.0;
  return warped(warp,
                {cosine, -sine, (own.width - 1) / 2.0 - cosine * x + sine * y, sine, cosine,
                 (own.height - 1) / 2.0 - sine * x - cosine * y, 0, 0, 1},
                size);
}

void lower_rotate(const Step& step, Planner& planner) {
  const bool expands = is_on(step, "expand");
  const int quarters = planner.decide(per_item(step, [expands](const Step& own, Size picture) {
    return quarters_of(own, picture, expands);
  }));
  if (quarters != not_by_quarters) {
    // A right angle leaves no corner to paint, but `color` may still add channels, since the
    // result's format must not depend on the angle.
    if (Neighbourhood unused; step.has("color")) fill_of(step, planner, unused);
    return turn_by_quarters(planner, quarters);
  }
  planner.reshape(
      per_item(step, [warp = warp_of(step, planner), expands](const Step& own, Size picture) {
        return rotation_of(own, picture, warp, expands);
      }));
}

}  // namespace

Operator define_rotate() {
  return {
      .name = "rotate",
      .summary = "Rotates the picture anticlockwise about its centre.",
      .details =
          "By default the result grows to hold the whole picture, and the uncovered corners are "
          "black, or transparent if the picture has alpha. color paints those corners, and a "
          "border other than constant extends the picture into them. A multiple of 90 degrees only "
          "moves pixels, provided that the rotated picture fills the result exactly. Any other "
          "rotation is interpolated as in warp_affine.",
      .alpha = alpha_weights_color,
      .example = "rotate(30)",
      .parameters = with_interpolation(
          {{"degrees", Parameter::Kind::number,
            "The anticlockwise angle, in degrees. A negative angle rotates clockwise.", true, true},
           switch_parameter("expand",
                            "Whether the result grows to hold the whole rotated picture. If false, "
                            "it keeps the input's size.",
                            true)},
          Border::constant),
      .is_geometry = true,
      .check = check_fill,
      .lower = lower_rotate,
  };
}

}  // namespace detail

Pipeline rotate(const Number& degrees, const RotateOptions& options) {
  return detail::bordered_step("rotate",
                               {degrees, options.expand ? 0 : 1, static_cast<int>(options.filter),
                                detail::argument(options.color)},
                               options);
}

}  // namespace pixfuse
