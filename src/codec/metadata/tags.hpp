#pragma once

// Copies EXIF fields between a standalone EXIF block and a TIFF file's directories.

#include <functional>
#include <vector>

#include "codec/metadata/directory.hpp"

namespace pixfuse::detail::io {

/// A field that has been copied out of its file. It holds either a `value`, in little-endian order,
/// or the `children` of the directory that it points to.
struct Tag {
  unsigned id;
  unsigned type;
  std::uint64_t count;
  Blob value = {};
  std::vector<Tag> children = {};
};

Tag text_tag(unsigned id, std::string_view text);

/// Whether a TIFF's description states the layout of its array, as those written by ImageJ, OME and
/// tifffile do. Such a description isn't copied, because those programs would trust it over a new
/// file's own tags.
bool describes_layout(std::string_view description);

/// Which of the first directory's fields to take, besides its EXIF and GPS directories.
enum class FirstFields { text, all };

/// Copies the chosen fields of the first directory, and its EXIF and GPS directories. A value is
/// skipped unless `may_take(size_bytes)` is true. That lets the caller limit the total, since any
/// number of fields can point to the same bytes.
std::vector<Tag> descriptive_tags(const Directories& directories,
                                  const std::function<bool(std::uint64_t)>& may_take,
                                  FirstFields first = FirstFields::text);
/// Works like `descriptive_tags` on an EXIF block, and copies at most twice the block's size.
std::vector<Tag> tags_in_block(Bytes exif, FirstFields first);

/// Whether `FirstFields::text` takes the field. Besides TIFF's own text, it takes the title,
/// comment, author, keywords, subject and rating that Windows writes.
bool is_descriptive(const Field& field);

/// Appends a directory and its values to `bytes`, which will be written at offset `base` in the
/// file. Returns the directory's offset in the file. `is_big` chooses BigTIFF's layout.
std::uint64_t append_directory(Blob& bytes, std::uint64_t base, const std::vector<Tag>& tags,
                               bool is_big, ByteOrder order = ByteOrder::little);

/// A tag's value in the byte order of a file.
Blob value_in_order(const Tag& tag, ByteOrder order);

/// Builds an EXIF block from the tags. The block is empty if there are none.
Blob exif_block(const std::vector<Tag>& tags, ByteOrder order = ByteOrder::little);

}  // namespace pixfuse::detail::io
