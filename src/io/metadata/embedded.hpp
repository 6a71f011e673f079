#pragma once

// Finds the pictures that lie within metadata, whose own layout needn't be known.

#include <optional>

#include "core/bytes.hpp"

namespace pixfuse::detail::io {

struct EmbeddedPicture {
  std::size_t offset;
  std::size_t size_bytes;
};

/// The first JPEG or PNG that starts at `from` or later. It may be cut short by the bytes' end.
std::optional<EmbeddedPicture> find_embedded_picture(Bytes bytes, std::size_t from = 0);

/// Whether the bytes hold a JPEG or a PNG, as it is or in base64.
bool holds_picture(Bytes bytes);

}  // namespace pixfuse::detail::io
