#pragma once

#include <pixfuse/view.hpp>

namespace pixfuse::detail::io {

/// Whether a picture in this EXIF orientation is stored with its columns as rows.
constexpr bool is_transposed(int orientation) {
  return orientation >= 5;
}

/// An upright picture's pixels, in the order in which a file of that orientation stores them.
View as_stored(View upright, int orientation);

/// Copies a strip into a view of the same format, whose strides may be anything.
void scatter(const View& strip, const View& target);

}  // namespace pixfuse::detail::io
