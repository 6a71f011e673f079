#pragma once

#include <cstdint>

#include <pixfuse/view.hpp>

#include "image/rect.hpp"

namespace pixfuse::detail {

/// A crop and flips: a rectangle of a picture, which may be read backwards along either axis.
struct Region {
  /// The picture's pixel that is the region's top left one.
  std::int32_t x = 0;
  std::int32_t y = 0;
  Size size = {};
  /// 1, or -1 along an axis that is flipped.
  int step_x = 1;
  int step_y = 1;

  /// The rectangle, unflipped.
  static Region of(Rect rect) { return {rect.columns.begin, rect.rows.begin, rect.size()}; }

  /// The region of the picture that results from taking this region, and then `inner` of that.
  [[nodiscard]] Region then(const Region& inner) const {
    return {x + step_x * inner.x, y + step_y * inner.y, inner.size, step_x * inner.step_x,
            step_y * inner.step_y};
  }
  /// The pixels of the picture that the region covers.
  [[nodiscard]] Rect bounds() const {
    const std::int32_t left = step_x > 0 ? x : x - (size.width - 1);
    const std::int32_t top = step_y > 0 ? y : y - (size.height - 1);
    return {{left, left + size.width}, {top, top + size.height}};
  }
  /// The pixels of the picture that a part of the region shows.
  [[nodiscard]] Rect bounds_of(Rect part) const { return then(of(part)).bounds(); }
};

/// A view of the region's pixels where they lie, with negative strides along flipped axes.
View subview(const View& view, const Region& region);

}  // namespace pixfuse::detail
