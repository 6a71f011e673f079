#pragma once

#include "math/sample.hpp"

namespace pixfuse::math::jpeg {

/// The place, counted along rows, of a block's coefficient that is `zigzag`th in zigzag order.
constexpr int natural_place(int zigzag) {
  const int from_corner = zigzag < 36 ? zigzag : 63 - zigzag;
  int diagonal = 0;
  while ((diagonal + 1) * (diagonal + 2) / 2 <= from_corner) ++diagonal;
  const int along = from_corner - diagonal * (diagonal + 1) / 2;
  const int row = diagonal % 2 != 0 ? along : diagonal - along;
  const int place = 8 * row + diagonal - row;
  return zigzag < 36 ? place : 63 - place;
}

/// Calls visit(pair, first place, second place) for each pair of coefficients in zigzag order. The
/// places are constants, so an array that they index stays in registers.
template <int Pair = 0, class Visit>
PIXFUSE_INLINE void for_each_zigzag_pair(const Visit& visit) {
  constexpr int first = natural_place(2 * Pair);
  constexpr int second = natural_place(2 * Pair + 1);
  visit(Pair, first, second);
  if constexpr (Pair < 31) for_each_zigzag_pair<Pair + 1>(visit);
}

}  // namespace pixfuse::math::jpeg
