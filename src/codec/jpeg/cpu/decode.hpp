#pragma once

#include "codec/reader.hpp"
#include "image/rect.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::io::jpeg {

/// Decodes a rectangle of a JPEG, as its file stores it, into `rgb8` pixels with any strides. They
/// are libjpeg's pixels, and the whole scan is checked, but faster than by libjpeg.
///
/// If it returns true, all that is left is to call the reader's `finish`. It returns false, and
/// leaves the reader as it was, unless the file is a JPEG with a sound, plain scan at full size.
bool decode_plain_region(Reader& reader, Rect region, const View& target);

}  // namespace pixfuse::detail::io::jpeg
