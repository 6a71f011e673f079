#pragma once

// Finds pictures embedded in metadata by their signatures, without parsing the metadata itself.

#include <optional>

#include "base/bytes.hpp"

namespace pixfuse::detail::io {

struct EmbeddedPicture {
  std::size_t offset;
  std::size_t size_bytes;
};

/// Finds the first JPEG, PNG or WebP that starts at `from` or later. The picture may be truncated
/// by the end of `bytes`.
std::optional<EmbeddedPicture> find_embedded_picture(Bytes bytes, std::size_t from = 0);

/// Whether the bytes contain a JPEG, a PNG, a WebP or a GIF, raw or in base64. They also count if
/// they start with a BMP, raw or in base64, or with a TIFF in base64.
bool holds_picture(Bytes bytes);

/// Whether a property looks like a preview in any format: its name suggests a thumbnail or a
/// preview, and its value is too long to be just a link to one.
bool is_named_as_preview(std::string_view name, std::size_t size_bytes);

}  // namespace pixfuse::detail::io
