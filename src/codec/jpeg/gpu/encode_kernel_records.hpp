#pragma once

// What the host and the JPEG encoder's kernels pass to each other. It is C++17 for NVRTC's sake.

#include "math/sample.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.
namespace pixfuse::kernels::jpeg {

/// A run is the DCT blocks, in the scan's order, that one block of threads codes.
constexpr int run_blocks = 128;
/// The longest code and value are 27 bits for DC, and 26 for each of the 63 others.
constexpr int most_block_words = 53;
constexpr int most_run_words = run_blocks * most_block_words;
/// A block of threads converts a tile of so many groups of pixels. A group is four pixels wide, and
/// as tall as a chroma sample.
constexpr int group_tile_width = 32;
constexpr int group_tile_height = 8;

/// A word for each symbol of luma's DC and AC tables, and then of chroma's.
struct SymbolWords {
  static constexpr int dc_symbols = 16;
  static constexpr int class_symbols = dc_symbols + 256;

  math::u32 words[2 * class_symbols];
};

struct EncodedPicture {
  const math::u8* pixels;
  math::i64 row_stride;
  int width;
  int height;
  int channels;
  int across;  ///< Luma's blocks in an MCU, across and down. Each chroma component has one.
  int down;
  int mcus_across;
  int mcus_down;
  int mcu_blocks;
  math::u32 block_count;
  math::u32 first_tile;
  math::u32 first_run;
  math::u32 run_count;
  /// Each component's samples, with its edges repeated to fill whole MCUs.
  math::u8* samples[3];
  /// For each component, in zigzag order, what a frequency is divided by, and 2^32 over that.
  math::u16 divisors[3][64];
  math::u32 reciprocals[3][64];
};

struct Run {
  math::u32 bits;
  math::u32 stuffed_bytes;  ///< The file's bytes that start in the run, with their stuffed zeros.
  math::u64 first_bit;      ///< Where the run starts in its picture's scan.
};

/// The parameter of each of the encoder's kernels.
struct Encoding {
  const EncodedPicture* pictures;
  const math::u32* owners;  ///< The picture of each block of the launch.
  SymbolWords* counts;      ///< For each picture, how often each symbol occurs.
  /// For each picture, each symbol's code times 256, plus its length.
  const SymbolWords* codes;
  /// The quantised blocks. A run has each block's first 8 coefficients, then each block's next 8.
  math::s16* coefficients;
  math::u32* run_words;  ///< Each run's bits, first bit highest, in `most_run_words` words.
  Run* runs;
  math::u64* scan_bytes;  ///< The size of each picture's finished scan.
  math::u8* scans;        ///< The finished scans, one after another.
};

/// The shared memory of a block that works on a run.
struct RunMemory {
  math::u64 warp_sums[run_blocks / 32];
  SymbolWords symbols;
  math::u32 words[most_run_words + 1];
};

}  // namespace pixfuse::kernels::jpeg
// NOLINTEND(modernize-avoid-c-arrays)
