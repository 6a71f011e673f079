#pragma once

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

}  // namespace pixfuse::math::jpeg
