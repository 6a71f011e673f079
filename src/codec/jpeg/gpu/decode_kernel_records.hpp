#pragma once

// What the host and the JPEG decoder's kernels pass to each other. It is C++17 for NVRTC's sake.

#include "codec/jpeg/gpu/huffman_math.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.
namespace pixfuse::kernels::jpeg {

/// A chunk is the pieces that one block of threads owns. The block also walks the last pieces of
/// the chunk before, by the end of which a guessed state has nearly always become the true one.
constexpr int chunk_threads = 256;
constexpr int lead_in_pieces = 16;
constexpr int chunk_pieces = chunk_threads - lead_in_pieces;
constexpr int sum_threads = 256;
/// The DCT blocks of one component that a block of threads reconstructs.
constexpr int tile_blocks = 128;
/// The pixels that a block of threads converts to colour.
constexpr int color_threads = 256;
constexpr int color_tile_width = 128;
constexpr int color_tile_height = 64;

struct Piece {
  math::u16 entry;   ///< The state that the piece was last walked from.
  math::u16 exit;    ///< The state that this gave for the next piece.
  math::u16 blocks;  ///< The DCT blocks that end in the piece.
  /// The sum of each component's DC differences, modulo 2^16: at first within the piece, and then
  /// in all the pieces before it.
  math::u16 dc_sums[3];
  math::u32 first_block;
};

/// Where a DCT block lies in the scan.
struct alignas(8) BlockStart {
  math::u32 ac_position;
  /// The low half is the length of the DC symbol, which ends at `ac_position`. The high half is the
  /// sum of the component's DC differences in the piece where that symbol starts, up to and
  /// including this block's.
  math::u32 dc;
};

/// Why a picture has no pixels. All fields are 0 for one that has been decoded.
struct Verdict {
  math::u32 is_unsettled;  ///< Some piece's entry state isn't the exit state of the piece before.
  math::u32 is_damaged;
  math::u32 overflows;  ///< Its coefficients are so large that CPUs' decoders differ on them.
};

/// The part of a component that is needed, and its samples.
struct Component {
  int first_in_mcu;
  int across;  ///< The component's blocks in an MCU, across and down.
  int down;
  int block_side;  ///< The samples along a side of a block: 8, or fewer if the picture is reduced.
  /// The needed blocks.
  int left;
  int top;
  int columns;
  int rows;
  /// The last needed samples that lie within the picture, counted from the first needed block.
  int last_x;
  int last_y;
  int pitch;  ///< The bytes in a row of `samples`, a multiple of 8.
  math::u32 first_tile;
  math::u8* samples;
  math::u16 steps[64];  ///< The quantisation table, in zigzag order.
};

struct DecodedPicture {
  math::jpeg::HuffmanTable tables[math::jpeg::table_count];
  math::jpeg::Scan scan;
  const math::u32* words;  ///< The scan, in the file's byte order.
  Piece* pieces;
  BlockStart* starts;
  math::u32 piece_count;
  math::u32 block_count;
  math::u32 interval_mcus;
  math::u32 mcus_across;
  int most_rounds;  ///< After so many rounds of walking a chunk, the host settles what is left.
  math::u32 first_chunk;
  math::u32 first_color_tile;

  Component components[3];
  int channels;      ///< 1 for luma alone, or 3 for RGB.
  int spreads_gray;  ///< Whether luma alone is stored as RGB.
  /// The pixels that a chroma sample covers, and whether chroma is interpolated or only repeated.
  int chroma_width;
  int chroma_height;
  int interpolates;

  /// The rectangle of the picture to decode, and where its first pixel goes.
  int left;
  int top;
  int width;
  int height;
  math::u8* target;
  math::i64 row_stride;
  math::i64 pixel_stride;
};

/// The parameter of each of the decoder's kernels.
struct Decoding {
  const DecodedPicture* pictures;
  Verdict* verdicts;
  /// For each block of the launch, its picture's index times 4, plus its component's.
  const math::u32* owners;
};

/// The shared memory of a block that works on a chunk.
struct ChunkMemory {
  /// Each slot's piece and the word after it, all in one bank. A walk reads one word further, but
  /// doesn't use it.
  math::u32 words[math::jpeg::piece_words + 1][chunk_threads];
  alignas(16) math::u16 lookups[math::jpeg::table_count * math::jpeg::lookup_entries];
  math::u16 entries[chunk_threads];
  math::u16 exits[chunk_threads];
  math::u16 blocks[chunk_threads];
  math::u16 queue[chunk_threads];
  int queued[2];
};

static_assert(sizeof(ChunkMemory) <= 48 << 10, "every GPU has so much shared memory");

/// The shared memory of a block that reconstructs a tile.
struct TileMemory {
  /// Each thread's coefficients are followed by a spare word, which spreads them over the banks,
  /// and takes the zero of the symbol that ends a block.
  static constexpr int thread_words = 33;

  alignas(16) math::u16 lookup[math::jpeg::lookup_entries];
  math::u32 coefficients[tile_blocks * thread_words];
  math::u16 steps[64 + 1];
};

}  // namespace pixfuse::kernels::jpeg
// NOLINTEND(modernize-avoid-c-arrays)
