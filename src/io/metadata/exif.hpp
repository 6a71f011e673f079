#pragma once

// EXIF blocks, from their TIFF header on. They are changed in place and never laid out again,
// because a camera's own notes hold offsets into the block.

#include <optional>
#include <string_view>

#include <pixfuse/metadata.hpp>

#include "core/bytes.hpp"
#include "io/metadata/directory.hpp"

namespace pixfuse::detail::io {

inline constexpr std::string_view exif_prefix{"Exif\0\0", 6};

bool is_exif(Bytes block);

/// 1 to 8.
int orientation_in(const Directories& directories);
int exif_orientation(Bytes exif);

std::optional<Resolution> resolution_in(const Directories& directories);

/// Makes the block true of the picture once it is upright, and removes the thumbnail, which would
/// show the picture as it was before any step.
void make_exif_upright(Blob& exif, int orientation);

/// The block with this resolution, for a format that has no other place for one. It may be empty.
Blob with_resolution(Blob exif, const Resolution& resolution);

/// Changes the sizes that the block states, if it states any.
void set_exif_size(Blob& exif, std::uint32_t width, std::uint32_t height);

}  // namespace pixfuse::detail::io
