#include <cmath>

#include "ops/warping.hpp"
#include "plan/weights.hpp"

namespace pixfuse {
namespace detail {
namespace {

// The flip comes first, since it is quicker to read mirrored pixels than to store them so.
void turn_by_quarters(Planner& planner, int quarters) {
  if (quarters != 0) add_flip(planner, quarters != 3, quarters != 1);
  if (quarters % 2 == 1) add_transposition(planner);
}

constexpr int not_by_quarters = -1;

// How many quarter turns the item's angle is, if moving pixels is enough to fill its result.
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
    // No corner is painted, but the result's format doesn't depend on the angle.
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
      .summary = "Turns the picture anticlockwise about its centre.",
      .details =
          "Right angles only move pixels, where those fill the result. Other angles are as "
          "warp_affine has them. The corners are empty: black, or transparent if the picture has "
          "alpha. color paints them, and another border continues the picture there.",
      .alpha = alpha_weights_color,
      .example = "rotate(30)",
      .parameters = with_interpolation(
          {{"degrees", Parameter::Kind::number, "A negative angle turns it clockwise.", true, true},
           switch_parameter(
               "expand",
               "Whether the result grows to hold the corners, or keeps the picture's size.", true)},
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
