#pragma once

// Deflate, in pieces that are compressed independently and can be joined end to end.

#include "base/bytes.hpp"

namespace pixfuse::detail::io::png {

enum class Engine { isal, libdeflate, zlib };

struct Method {
  Engine engine;
  int level;
};

/// Compresses data into whole deflate blocks that end on a byte. Only the last piece has a block
/// that is marked as final.
Blob deflate_piece(Bytes data, Method method, bool is_last);

inline constexpr std::string_view zlib_header = "\x78\x01";

/// Compresses data into a whole zlib stream.
Blob compress(Bytes data);

}  // namespace pixfuse::detail::io::png
