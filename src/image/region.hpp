#pragma once

#include <cstdint>

#include <pixfuse/view.hpp>

#include "image/rect.hpp"

namespace pixfuse::detail {

/// A rectangle of a picture, perhaps mirrored.
struct Region {
  /// The picture's pixel that comes first.
  std::int32_t x = 0;
  std::int32_t y = 0;
  Size size = {};
  /// 1 or -1.
  int step_x = 1;
  int step_y = 1;

  /// What `inner` takes of this one's rectangle.
  [[nodiscard]] Region then(const Region& inner) const {
    return {x + step_x * inner.x, y + step_y * inner.y, inner.size, step_x * inner.step_x,
            step_y * inner.step_y};
  }
  /// The picture's top row among those that it takes.
  [[nodiscard]] std::int32_t top() const { return step_y > 0 ? y : y - (size.height - 1); }
};

/// The same pixels, where they lie.
View subview(const View& view, const Region& region);

}  // namespace pixfuse::detail
