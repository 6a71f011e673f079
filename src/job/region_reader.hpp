#pragma once

#include <pixfuse/image.hpp>

#include "codec/reader.hpp"
#include "image/rect.hpp"

namespace pixfuse::detail::io {

/// Where a rectangle of the upright picture lies in the picture as its file stores it.
Rect stored_rect(const Header& header, Rect upright);

/// Reads a rectangle of a file's picture into views of any pixel format, and decodes as little else
/// as the file allows.
class RegionReader {
 public:
  /// `upright` is a rectangle of the picture as it is shown. The reader must not have begun.
  RegionReader(Reader& reader, Rect upright);

  /// Fills the view with the rectangle's next rows, in the file's orientation. The view must be as
  /// wide as those rows.
  void read(const View& target);

 private:
  Reader& reader_;
  Rect wanted_;  // The rectangle, in the file's orientation.
  Rect given_;   // The rectangle that the reader decodes, which may have more columns.
  ScratchImage scratch_;
};

/// Reads a rectangle of the picture, and finishes the reader. The image is upright, and is gray,
/// graya, rgb or rgba, with straight alpha.
Image read_image(Reader& reader, Rect upright);

}  // namespace pixfuse::detail::io
