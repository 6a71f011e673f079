#pragma once

// Carries EXIF's fields between a block of their own and a TIFF file's directory.

#include <functional>
#include <vector>

#include "io/metadata/directory.hpp"

namespace pixfuse::detail::io::tiff {

/// A field apart from its file: a value, low bytes first, or a directory.
struct Tag {
  unsigned id;
  unsigned type;
  std::uint64_t count;
  Blob value = {};
  std::vector<Tag> children = {};
};

/// The first directory's text, and its EXIF and GPS directories. `may_take` is asked about each
/// value's size, since any number of fields can point to the same bytes.
std::vector<Tag> descriptive_tags(const Directories& directories,
                                  const std::function<bool(std::uint64_t)>& may_take);

/// Appends a directory to bytes that will lie at `base` in their file, and returns its offset
/// there.
std::uint64_t append_directory(Blob& bytes, std::uint64_t base, const std::vector<Tag>& tags,
                               bool is_big);

Blob exif_block(const std::vector<Tag>& tags);

}  // namespace pixfuse::detail::io::tiff
