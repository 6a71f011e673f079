#pragma once

// What the PNG kernels keep of each deflate block, shared with the host.

#include "codec/png/deflate_math.hpp"

namespace pixfuse::kernels {

namespace deflate = math::deflate;

struct PngChunk {
  long long offset;         ///< From the host, once it knows the sizes.
  unsigned filtered_bytes;  ///< From the host.
  unsigned data_bytes;
  unsigned adler;
};

struct PngCoding {
  deflate::Code code;
  /// Of each segment, from the start of the chunk's data.
  unsigned first_bits[deflate::block_segments];  // NOLINT(modernize-avoid-c-arrays)
};

/// In shared memory.
struct PngWork {
  deflate::CodeMaker maker;
  deflate::Code code;
};

}  // namespace pixfuse::kernels
