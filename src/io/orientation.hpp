#pragma once

#include "io/codec.hpp"

namespace pixfuse::detail::io {

/// The orientation, 1 to 8, in an EXIF block that starts at its TIFF header; 1 if it has none.
int exif_orientation(Bytes exif);

/// The picture as it is meant to be seen.
Image upright(Image stored, int orientation);

}  // namespace pixfuse::detail::io
