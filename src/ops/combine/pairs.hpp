#pragma once

// What the steps on two pictures share.

#include "ops/define.hpp"

namespace pixfuse::detail {

inline constexpr std::string_view other_alpha_is_ignored =
    "Kept; the other picture's is ignored. Premultiplied colour is made straight first.";

inline Parameter other_parameter(std::string_view help) {
  return {.name = "other",
          .kind = Parameter::Kind::image,
          .help = help,
          .positional = true,
          .required = true};
}

/// Sets each colour channel to combine(own, other). The result has colour if either does.
template <class Combine>
void combine_colors(Pixel& pixel, const Pixel& other, const Combine& combine) {
  if (other.has_color()) pixel.spread();
  std::vector<Value> color;
  for (std::size_t c = 0; c < pixel.color.size(); ++c)
    color.push_back(combine(pixel.color[c], other.color[c % other.color.size()]));
  pixel.color = color;
}

/// Sets colour to the mean of two pictures', by weights. With none, it stays.
inline void weigh_colors(Pixel& pixel, Real own_weight, const Pixel& other, Real other_weight) {
  const Real share = choose(other_weight, other_weight / (own_weight + other_weight), 0);
  combine_colors(pixel, other, [&](Value own, Value second) {
    // Colour with no weight adds nothing, even if it isn't finite.
    const Real mean = between(pixel.level(own), pixel.level(second), share);
    return pixel.from_level(
        choose(share, choose(1 - share, mean, pixel.level(second)), pixel.level(own)));
  });
}

}  // namespace pixfuse::detail
