#pragma once

#include <pixfuse/image.hpp>

#include "codec/reader.hpp"
#include "image/rect.hpp"

namespace pixfuse::detail::io {

/// Reads a rectangle of a file's picture, in any format, and as little else as the file allows.
class RegionReader {
 public:
  /// `upright` is a rectangle of the picture as it is shown. The reader must not have begun.
  RegionReader(Reader& reader, Rect upright);

  /// Fills the view, which is as wide as the rectangle is stored, with its next stored rows.
  void read(const View& target);

 private:
  Reader& reader_;
  Rect wanted_;  // As the file stores it.
  Rect given_;   // What the reader gives, which may have more columns.
  ScratchImage scratch_;
};

/// A rectangle of the picture: upright, in gray, graya, rgb or rgba, with straight alpha. It also
/// finishes the reader.
Image read_image(Reader& reader, Rect upright);

}  // namespace pixfuse::detail::io
