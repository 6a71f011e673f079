#pragma once

// Updates a picture's metadata after steps have changed its geometry.

#include <pixfuse/metadata.hpp>

#include "image/placement.hpp"

namespace pixfuse::detail::io {

/// Updates the resolution, and removes the fields that point at places which have moved, such as
/// the subject's area. `keeps_size` says whether the result has the input's width and height.
void follow_placement(Metadata& metadata, const Placement& placement, bool keeps_size);

/// Changes the sizes that EXIF and XMP state, if they state any.
void set_stated_size(Metadata& metadata, std::int32_t width, std::int32_t height);

}  // namespace pixfuse::detail::io
