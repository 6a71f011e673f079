#pragma once

#include <pixfuse/metadata.hpp>

namespace pixfuse::detail::io {

/// Returns a file's metadata, updated for its picture having been turned upright from the EXIF
/// orientation `orientation`.
Metadata upright(Metadata stored, int orientation);

}  // namespace pixfuse::detail::io
