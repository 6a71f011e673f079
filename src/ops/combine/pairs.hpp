#pragma once

// Helpers shared by the steps that combine two pictures.

#include <algorithm>

#include "ops/define.hpp"

namespace pixfuse::detail {

inline constexpr std::string_view other_alpha_is_ignored =
    "Kept, and the other picture's alpha is ignored. Premultiplied colour is made straight first.";

inline Parameter other_parameter(std::string_view help) {
  return {.name = "other",
          .kind = Parameter::Kind::image,
          .help = help,
          .positional = true,
          .required = true};
}

/// Converts the second picture to the first picture's units. If the first's sample type can't hold
/// all of the second's values, as u8 can't hold a negative float, the colour channels become
/// unrounded floats in those units.
inline Pixel in_units_of(const Pixel& first, Pixel second) {
  const Pixel given = second;
  second.convert_like(first);
  const bool may_not_fit = given.sample() == Sample::f32 || given.sample() == Sample::s16;
  if (may_not_fit && first.sample() != Sample::f32 && given.white() != first.white()) {
    for (std::size_t c = 0; c < second.color.size(); ++c)
      second.color[c] = (given.share(given.color[c]) * first.white()).in(*first.program);
  }
  return second;
}

/// The step's argument `other`, in the current picture's units. The two must have the same size.
inline Pixel other_picture(const Step& step, Planner& planner) {
  const Pixel other = matching_picture(step, "other", planner);
  return in_units_of(planner.pixel(), other);
}

/// Sets each colour channel to combine(own, other). A gray picture combines with any number of
/// channels. Otherwise, plain data combines only with data that has as many channels.
template <class Combine>
void combine_colors(Pixel& pixel, const Pixel& other, const Combine& combine) {
  const bool spreads_gray = pixel.color.size() == 1 && (!pixel.alpha || !other.is_data());
  if (!spreads_gray && other.color.size() != 1 && other.color.size() != pixel.color.size()) {
    pixel.require_picture();
    other.require_picture();
  }
  std::vector<Value> color;
  for (std::size_t c = 0; c < std::max(pixel.color.size(), other.color.size()); ++c)
    color.push_back(
        combine(pixel.color[c % pixel.color.size()], other.color[c % other.color.size()]));
  pixel.color = color;
}

/// Sets colour to the weighted mean of the two pictures' colours. Where both weights are 0, colour
/// is unchanged.
inline void weigh_colors(Pixel& pixel, Real own_weight, const Pixel& other, Real other_weight) {
  const Real share = choose(other_weight, other_weight / (own_weight + other_weight), 0);
  combine_colors(pixel, other, [&](Value own, Value second) {
    const Real mean = between(pixel.level(own), pixel.level(second), share);
    if (pixel.sample() != Sample::f32 && other.sample() != Sample::f32)
      return pixel.from_level(mean);
    // Colour with no weight adds nothing, even if it isn't finite.
    return pixel.from_level(
        choose(share, choose(1 - share, mean, pixel.level(second)), pixel.level(own)));
  });
}

}  // namespace pixfuse::detail
