#pragma once

#include <pixfuse/metadata.hpp>

namespace pixfuse::detail::io {

/// Removes every picture embedded in EXIF and XMP, since it would show the photograph as it was
/// before any step. Also removes references to parts that only the original file has, such as a
/// gain map or a video.
void remove_previews(Metadata& metadata);

}  // namespace pixfuse::detail::io
