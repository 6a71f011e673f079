#pragma once

// Carries EXIF's fields between a block of their own and a TIFF file's directory.

#include <functional>
#include <vector>

#include "codec/metadata/directory.hpp"

namespace pixfuse::detail::io {

/// A field apart from its file: a value, low bytes first, or a directory.
struct Tag {
  unsigned id;
  unsigned type;
  std::uint64_t count;
  Blob value = {};
  std::vector<Tag> children = {};
};

Tag text_tag(unsigned id, std::string_view text);

/// Whether a TIFF's description states the layout of its array, as ImageJ, OME and tifffile do.
/// Those programs would trust it over a new file's own tags.
bool describes_layout(std::string_view description);

/// Which of the first directory's fields to take, besides its EXIF and GPS directories.
enum class FirstFields { text, all };

/// `may_take` is asked about each value's size, since any number of fields can point to the same
/// bytes.
std::vector<Tag> descriptive_tags(const Directories& directories,
                                  const std::function<bool(std::uint64_t)>& may_take,
                                  FirstFields first = FirstFields::text);
/// The same for an EXIF block, of which no more than twice its size is taken.
std::vector<Tag> tags_in_block(Bytes exif, FirstFields first);

/// Whether `FirstFields::text` takes the field. Besides TIFF's own text, it takes the title,
/// comment, author, keywords, subject and rating that Windows writes.
bool is_descriptive(const Field& field);

/// Appends a directory to bytes that will lie at `base` in their file, and returns its offset
/// there.
std::uint64_t append_directory(Blob& bytes, std::uint64_t base, const std::vector<Tag>& tags,
                               bool is_big, ByteOrder order = ByteOrder::little);

/// A tag's value in the byte order of a file.
Blob value_in_order(const Tag& tag, ByteOrder order);

Blob exif_block(const std::vector<Tag>& tags, ByteOrder order = ByteOrder::little);

}  // namespace pixfuse::detail::io
