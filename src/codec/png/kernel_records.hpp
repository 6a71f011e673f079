#pragma once

// The PNG kernels' arguments, and what they record of each deflate block. The host shares these.

#include "codec/png/deflate_math.hpp"

namespace pixfuse::kernels {

namespace deflate = math::deflate;

/// The IDAT chunk that holds one deflate block.
struct PngChunk {
  long long offset;         ///< In the encoded bytes. The host sets it once it knows the sizes.
  unsigned filtered_bytes;  ///< The block's size before it is deflated. The host sets it.
  unsigned data_bytes;      ///< The block's size once it is deflated.
  unsigned adler;           ///< The Adler-32 of the filtered bytes.
};

/// What `png_size` leaves for `png_encode`.
struct PngCoding {
  deflate::Code code;
  /// Where each segment's bits start, counted from the start of the chunk's data.
  unsigned first_bits[deflate::block_segments];  // NOLINT(modernize-avoid-c-arrays)
};

/// A block's working space in shared memory.
struct PngWork {
  deflate::CodeMaker maker;
  deflate::Code code;
};

/// The argument of `png_filter`.
struct PngRows {
  const unsigned char* first_row;
  long long row_stride;
  long long row_bytes;
  int pixel_bytes;
  int swaps_bytes;  ///< 1 for 16-bit samples, which a PNG stores high byte first.
  bool has_row_above;
  unsigned piece_rows;
  int piece_blocks;  ///< The deflate blocks that each piece's rows are given in `filtered`.
  unsigned char* filtered;
};

/// The argument of the kernels that have one deflate block for each block of threads.
struct PngBlocks {
  const unsigned char* filtered;
  PngChunk* chunks;
  PngCoding* codings;
  unsigned char* encoded;  ///< Zeroed memory for the chunks. `png_size` doesn't use it.
};

}  // namespace pixfuse::kernels
