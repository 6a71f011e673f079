#pragma once

#include <cstdint>

#include <pixfuse/view.hpp>

#include "image/region.hpp"

namespace pixfuse::detail {

/// A view of all or part of a picture, with its place in that picture. Coordinates and borders are
/// those of the whole picture.
struct PlacedView : View {
  PlacedView() = default;
  /// A view of the whole picture.
  explicit PlacedView(const View& view) : View(view), whole{view.width, view.height} {}
  PlacedView(const View& view, std::int32_t left, std::int32_t top, Size whole_size,
             std::int32_t row_period = 0)
      : View(view), x(left), y(top), whole(whole_size), period(row_period) {}

  /// The row of the view that holds a row of the picture.
  [[nodiscard]] std::int32_t row(std::int32_t picture_row) const {
    return picture_row >= y ? picture_row - y : picture_row - y + period;
  }
  /// Whether these rows of the picture follow each other in the view, without wrapping around.
  [[nodiscard]] bool holds_in_order(Interval rows) const {
    return rows.begin >= y || rows.end <= y;
  }
  /// The part of the picture that the view holds, if its rows don't wrap around.
  [[nodiscard]] Rect held() const { return {{x, x + width}, {y, y + height}}; }

  /// The picture's pixel that the view starts with.
  std::int32_t x = 0;
  std::int32_t y = 0;
  Size whole;
  /// Unless it is 0, the view also holds rows that lie above `y`, this many rows further down than
  /// they would otherwise be. A ring buffer wraps around so, and so does a strip for a wrap border.
  std::int32_t period = 0;
};

/// A region of the picture as a picture of its own, of which the result holds whatever `view`
/// holds. A view whose rows wrap around can't be flipped vertically.
PlacedView window(const PlacedView& view, const Region& region);

/// The view cut down to a rectangle that it holds, and still placed in the same picture.
PlacedView part_of(const PlacedView& view, Rect rect);

}  // namespace pixfuse::detail
