#pragma once

// Reads and edits EXIF blocks, which start at their TIFF header. These functions never move a value
// within a block, because a camera's maker notes hold offsets into it.

#include <optional>
#include <string_view>

#include <pixfuse/metadata.hpp>

#include "base/bytes.hpp"
#include "codec/metadata/tags.hpp"

namespace pixfuse::detail::io {

inline constexpr std::string_view exif_prefix{"Exif\0\0", 6};

bool is_exif(Bytes block);

/// Returns the EXIF orientation, from 1 to 8. A missing or invalid one reads as 1, which is
/// upright.
int orientation_in(const Directories& directories);
int exif_orientation(Bytes exif);

/// Returns the number at `index` in a field of the first directory, which is usually a rational.
/// Returns 0 if there is no such number.
double ratio_in(const Directories& directories, unsigned tag, unsigned index = 0);
std::optional<Resolution> resolution_in(const Directories& directories);

/// Updates the block for a picture that has been turned upright from `orientation`: resets the
/// orientation, and swaps the two resolutions if the picture was transposed.
void make_exif_upright(Blob& exif, int orientation);

/// Removes the thumbnail, and blanks any other picture in the block, such as a maker note's.
void remove_exif_previews(Blob& exif);

/// Removes these fields from the first directory and from the EXIF directory.
void remove_exif_fields(Blob& exif, std::initializer_list<unsigned> tags);

/// Returns the block with these fields added to its first directory, replacing any with the same
/// tags. `exif` may be empty.
Blob with_fields(Blob exif, const std::vector<Tag>& fields);

/// Returns the block with its resolution set. `exif` may be empty.
Blob with_resolution(Blob exif, const Resolution& resolution);

/// Whether the block says that its picture is in Adobe RGB, as cameras do in place of a profile.
bool exif_says_adobe_rgb(Bytes exif);

/// Removes the fields that describe the colour space, unless the block says that it is sRGB.
void remove_exif_colors(Blob& exif);

/// Changes the sizes that the block states, if it states any.
void set_exif_size(Blob& exif, std::uint32_t width, std::uint32_t height);

}  // namespace pixfuse::detail::io
