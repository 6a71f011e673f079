#pragma once

// EXIF blocks, from their TIFF header on. They are changed in place and never laid out again,
// because a camera's own notes hold offsets into the block.

#include <optional>
#include <string_view>

#include <pixfuse/metadata.hpp>

#include "base/bytes.hpp"
#include "codec/metadata/tags.hpp"

namespace pixfuse::detail::io {

inline constexpr std::string_view exif_prefix{"Exif\0\0", 6};

bool is_exif(Bytes block);

/// 1 to 8.
int orientation_in(const Directories& directories);
int exif_orientation(Bytes exif);

/// One of the numbers of a field in the first directory, which is usually a rational. 0 if there is
/// none.
double ratio_in(const Directories& directories, unsigned tag, unsigned index = 0);
std::optional<Resolution> resolution_in(const Directories& directories);

/// Makes the block true of the picture once it is upright.
void make_exif_upright(Blob& exif, int orientation);

/// Removes the thumbnail, and blanks any other picture in the block, such as a maker note's.
void remove_exif_previews(Blob& exif);

/// Removes these fields from the first directory and from the EXIF directory.
void remove_exif_fields(Blob& exif, std::initializer_list<unsigned> tags);

/// The block with these fields in its first directory. It may be empty.
Blob with_fields(Blob exif, const std::vector<Tag>& fields);

/// The block with this resolution. It may be empty.
Blob with_resolution(Blob exif, const Resolution& resolution);

/// Whether the block says that its picture is in Adobe RGB, as cameras do in place of a profile.
bool exif_says_adobe_rgb(Bytes exif);

/// Removes what the block says of the colour space, but for sRGB.
void remove_exif_colors(Blob& exif);

/// Changes the sizes that the block states, if it states any.
void set_exif_size(Blob& exif, std::uint32_t width, std::uint32_t height);

}  // namespace pixfuse::detail::io
