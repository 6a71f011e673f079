#pragma once

// Keeps metadata true of a picture that steps have changed.

#include <pixfuse/metadata.hpp>

#include "image/placement.hpp"

namespace pixfuse::detail::io {

/// Brings the resolution up to date, and removes what names places in the picture that have moved.
/// `keeps_size` says whether the result has as many columns and rows as the input.
void follow_placement(Metadata& metadata, const Placement& placement, bool keeps_size);

/// Changes the sizes that EXIF and XMP state, if they state any.
void set_stated_size(Metadata& metadata, std::int32_t width, std::int32_t height);

}  // namespace pixfuse::detail::io
