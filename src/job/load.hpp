#pragma once

#include "codec/codec.hpp"
#include "image/region.hpp"

namespace pixfuse::detail::io {

struct OpenFile {
  const Codec& codec;
  std::unique_ptr<Reader> reader;
};

/// Finds the format and reads the header, whose metadata is then true of the upright picture.
/// `path` is the input's, or empty.
OpenFile open_file(Input& input, const std::filesystem::path& path, const LoadOptions& options);

/// The format that the picture is loaded in.
Format loaded_format(const Header& header);

Size upright_size(const Header& header);

/// Whether turning a picture of this EXIF orientation upright brings the last stored pixels to the
/// left, or to the top.
constexpr bool reverses_columns(int orientation) {
  return orientation % 4 >= 2;
}
constexpr bool reverses_rows(int orientation) {
  return orientation % 4 == 3 || orientation % 4 == 0;
}

/// All of the picture: upright, in gray, graya, rgb or rgba, with straight alpha.
Image read_image(Reader& reader);

}  // namespace pixfuse::detail::io
