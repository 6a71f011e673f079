#pragma once

// Finds the pictures that lie within metadata, whose own layout needn't be known.

#include <optional>

#include "base/bytes.hpp"

namespace pixfuse::detail::io {

struct EmbeddedPicture {
  std::size_t offset;
  std::size_t size_bytes;
};

/// The first JPEG, PNG or WebP that starts at `from` or later. It may be cut short by the bytes'
/// end.
std::optional<EmbeddedPicture> find_embedded_picture(Bytes bytes, std::size_t from = 0);

/// Whether the bytes hold one of those or a GIF, as it is or in base64, or are a BMP, or a TIFF in
/// base64.
bool holds_picture(Bytes bytes);

/// Whether a property's name and size say that it is a picture, whatever its format.
bool is_named_as_preview(std::string_view name, std::size_t size_bytes);

}  // namespace pixfuse::detail::io
