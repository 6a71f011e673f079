#pragma once

#include <array>

#include "codec/jpeg/gpu/zigzag_math.hpp"

namespace pixfuse::detail::io::jpeg {

/// The place, counted along rows, of each of a block's coefficients in zigzag order.
inline constexpr std::array<int, 64> zigzag_order = [] {
  std::array<int, 64> places{};
  for (int i = 0; i < 64; ++i) places[i] = math::jpeg::natural_place(i);
  return places;
}();

}  // namespace pixfuse::detail::io::jpeg
