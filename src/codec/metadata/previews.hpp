#pragma once

#include <pixfuse/metadata.hpp>

namespace pixfuse::detail::io {

/// Removes from EXIF and XMP each picture that they hold, which would show the photograph as it was
/// before any step. Removes too what they say of parts that only the original file has, such as a
/// gain map or a video.
void remove_previews(Metadata& metadata);

}  // namespace pixfuse::detail::io
