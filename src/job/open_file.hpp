#pragma once

#include "codec/codec.hpp"
#include "image/region.hpp"

namespace pixfuse::detail::io {

struct OpenFile {
  const Codec& codec;
  std::unique_ptr<Reader> reader;
};

/// Detects the file's format and reads its header. The header's metadata is adjusted to describe
/// the upright picture. `path` is the input's path, or empty for bytes in memory.
OpenFile open_file(Input& input, const std::filesystem::path& path, const LoadOptions& options);

/// The format that the picture is loaded in.
Format loaded_format(const Header& header);

/// The picture's size once its EXIF orientation is applied.
Size upright_size(const Header& header);

/// Whether a picture of this EXIF orientation is stored with its upright columns in reverse order.
constexpr bool reverses_columns(int orientation) {
  return orientation % 4 >= 2;
}
/// Whether a picture of this EXIF orientation is stored with its upright rows in reverse order.
constexpr bool reverses_rows(int orientation) {
  return orientation % 4 == 3 || orientation % 4 == 0;
}

/// Reads the whole picture, and finishes the reader. The image is upright, and is gray, graya, rgb
/// or rgba, with straight alpha.
Image read_image(Reader& reader);

}  // namespace pixfuse::detail::io
