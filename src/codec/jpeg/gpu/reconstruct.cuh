#pragma once

// The JPEG decoder's second half: from the blocks' starts to each component's samples, and from
// those to pixels. A thread decodes one DCT block into shared memory and transforms it in
// registers, so coefficients never reach global memory. Only the needed blocks are decoded.
//
// libjpeg-turbo's SIMD code keeps 16 bits where its plain code keeps 32, and the plain code wraps
// samples that lie far out of range. A block that is large enough for those to differ is reported.

#include "codec/jpeg/gpu/entropy.cuh"
#include "codec/jpeg/gpu/zigzag_math.hpp"
#include "math/dct.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.
namespace pixfuse::kernels::jpeg {

using math::jpeg::for_each_zigzag_pair;
using math::jpeg::inverse_dct;
using math::jpeg::RangeCheck;
using math::jpeg::shifted;

/// The sum of a component's DC differences from the scan's start up to a block, modulo 2^16.
PIXFUSE_INLINE u32 dc_sum_at(const DecodedPicture& picture, int component, BlockStart start) {
  const Piece& piece = picture.pieces[(start.ac_position - start.dc % 65536) / piece_bits];
  return piece.dc_sums[component] + (start.dc >> 16);
}

/// A block's quantised DC value. Prediction starts again in each restart interval.
PIXFUSE_INLINE int dc_of(const DecodedPicture& picture, int component, u32 mcu, BlockStart start) {
  u32 sum = dc_sum_at(picture, component, start);
  if (mcu >= picture.interval_mcus) {
    const Component& own = picture.components[component];
    const u32 mcu_before = mcu - mcu % picture.interval_mcus - 1;
    const int last_in_mcu = own.first_in_mcu + own.across * own.down - 1;
    sum -= dc_sum_at(picture, component,
                     picture.starts[mcu_before * picture.scan.mcu_blocks + last_in_mcu]);
  }
  return static_cast<s16>(sum);
}

/// Decodes and dequantises a block's AC coefficients, into zeroed memory and in zigzag order.
/// `index_blocks` has checked that they are well formed.
PIXFUSE_INLINE void decode_ac(const u32* words, const TileMemory& memory, u32 position,
                              s16* coefficients, RangeCheck<12>& range) {
  const u32* word = words + position / 32;
  u32 high = big_endian(__ldg(word));
  u32 low = big_endian(__ldg(++word));
  u32 ahead = __ldg(++word);
  position %= 32;
  for (int last = 0; last < math::jpeg::block_coefficients - 1;) {
    const u32 window = math::jpeg::window_at(high, low, position);
    const Symbol symbol{memory.lookup[math::jpeg::entry_for(window)]};
    position += symbol.bits();
    if (position >= 32) {
      position -= 32;
      high = low;
      low = big_endian(ahead);
      ahead = __ldg(++word);
    }
    last = lesser(last + symbol.passed(), math::jpeg::block_coefficients);
    const int value = symbol.value(window) * memory.steps[last];
    range.add(value);
    coefficients[last] = static_cast<s16>(value);
  }
}

/// Transforms a block into `Side` × `Side` samples, and returns whether it overflows.
template <int Side>
PIXFUSE_INLINE bool transform_block(const u32* pairs, u8* samples, int pitch) {
  u32 block[64];
  for_each_zigzag_pair([&](int pair, int first, int second) {
    block[first] = static_cast<u32>(static_cast<s16>(pairs[pair]));
    block[second] = shifted(pairs[pair], 16);
  });
  RangeCheck<14> terms;
  PIXFUSE_UNROLL
  for (int x = 0; x < 8; ++x) {
    // A reduced transform ignores some frequencies.
    if (Side < 8 && x > 0 && x % (Side == 4 ? 4 : 2) == 0) continue;
    inverse_dct<Side, 8, 11>(block + x, 0);
    PIXFUSE_UNROLL
    for (int y = 0; y < Side; ++y) terms.add(block[8 * y + x]);
  }
  RangeCheck<9> levels;
  PIXFUSE_UNROLL
  for (int y = 0; y < Side; ++y, samples += pitch) {
    u32* const row = block + 8 * y;
    inverse_dct<Side, 1, 18>(row, 128);
    PIXFUSE_UNROLL
    for (int x = 0; x < Side; ++x) levels.add(row[x] - 128);
    const auto level = [&](int x) { return static_cast<int>(row[x % Side]); };
    const u32 words[2] = {saturated_bytes(level(0), level(1), level(2), level(3)),
                          saturated_bytes(level(4), level(5), level(6), level(7))};
    if constexpr (Side == 2) {
      *reinterpret_cast<u16*>(samples) = static_cast<u16>(words[0]);
    } else {
      write_words<Side>(words, samples);
    }
  }
  return terms.fails() || levels.fails();
}

/// Makes the samples of a tile of one component's blocks.
PIXFUSE_INLINE void reconstruct_blocks(const Decoding& args) {
  const u32 owner = args.owners[blockIdx.x];
  const DecodedPicture& picture = args.pictures[owner / 4];
  Verdict& verdict = args.verdicts[owner / 4];
  if (has_failed(verdict)) return;
  const int component = static_cast<int>(owner % 4);
  const Component& own = picture.components[component];
  const int table = component == 0 ? 1 : 3;
  TileMemory& memory = *reinterpret_cast<TileMemory*>(all_shared_memory());
  copy_lookups(picture.scan.lookups + table * lookup_entries, 1, memory.lookup);
  if (thread_index() <= 64) memory.steps[thread_index()] = own.steps[thread_index() % 64];
  __syncthreads();

  const u32 place = (blockIdx.x - own.first_tile) * tile_blocks + threadIdx.x;
  const u32 row = place / own.columns;
  const u32 column = place % own.columns;
  if (row >= static_cast<u32>(own.rows)) return;
  const u32 x = own.left + column;
  const u32 y = own.top + row;
  const u32 mcu = y / own.down * picture.mcus_across + x / own.across;
  const BlockStart start = picture.starts[mcu * picture.scan.mcu_blocks + own.first_in_mcu +
                                          y % own.down * own.across + x % own.across];
  const int side = own.block_side;
  u8* const samples = own.samples + (i64{row} * own.pitch + column) * side;
  const int dc = dc_of(picture, component, mcu, start) * memory.steps[0];
  RangeCheck<12> range;
  range.add(dc);

  bool overflows = false;
  if (side == 1) {
    *samples = math::saturate<u8>(((dc + 4) >> 3) + 128);
    overflows = dc + 4 >= 1 << 12;
  } else {
    u32* const pairs = memory.coefficients + thread_index() * TileMemory::thread_words;
    pairs[0] = static_cast<u16>(dc);
    PIXFUSE_UNROLL
    for (int pair = 1; pair < 32; ++pair) pairs[pair] = 0;
    order_memory_accesses();
    decode_ac(picture.words, memory, start.ac_position, reinterpret_cast<s16*>(pairs), range);
    order_memory_accesses();
    overflows = side == 8   ? transform_block<8>(pairs, samples, own.pitch)
                : side == 4 ? transform_block<4>(pairs, samples, own.pitch)
                            : transform_block<2>(pairs, samples, own.pitch);
  }
  if (overflows || range.fails()) verdict.overflows = 1;
}

/// Reads a component's samples by their places in the whole component. A place outside the needed
/// samples gives the nearest of them, which at the picture's edge is what libjpeg takes.
class SampleReader {
 public:
  PIXFUSE_INLINE explicit SampleReader(const Component& own)
      : samples_(own.samples),
        pitch_(own.pitch),
        left_(own.left * own.block_side),
        top_(own.top * own.block_side),
        last_x_(own.last_x),
        last_y_(own.last_y) {}

  [[nodiscard]] PIXFUSE_INLINE const u8* row(int y) const {
    return samples_ + i64{lesser(greater(y - top_, 0), last_y_)} * pitch_;
  }
  [[nodiscard]] PIXFUSE_INLINE int one(const u8* row, int x) const {
    return __ldg(row + lesser(greater(x - left_, 0), last_x_));
  }
  /// Four samples from column `x` on. Those that aren't needed may be anything.
  PIXFUSE_INLINE void four(const u8* row, int x, int* levels) const {
    const auto word = [&](int index) {
      return __ldg(reinterpret_cast<const u32*>(row) + lesser(greater(index, 0), last_x_ >> 2));
    };
    const int own = x - left_;
    const u32 bytes = __funnelshift_r(word(own >> 2), word((own >> 2) + 1), 8 * (own & 3));
    PIXFUSE_UNROLL
    for (int k = 0; k < 4; ++k) levels[k] = static_cast<int>(bytes >> 8 * k & 255);
  }

 private:
  const u8* samples_;
  int pitch_;
  int left_;
  int top_;
  int last_x_;
  int last_y_;
};

struct Upsampling {
  int width;
  int height;
  bool interpolates;
};

/// One chroma component at four pixels from (x, y) on. Interpolation weighs the nearer sample 3
/// and the farther 1, along each axis that is doubled, and alternates its rounding as libjpeg does.
PIXFUSE_INLINE void upsample(const SampleReader& chroma, Upsampling how, int x, int y,
                             int* levels) {
  const int row = how.height == 1 ? y : how.height == 2 ? y >> 1 : y / how.height;
  const u8* const near = chroma.row(row);
  const bool blends_rows = how.interpolates && how.height == 2;
  const u8* const far = blends_rows ? chroma.row(row + 2 * (y & 1) - 1) : near;
  if (how.width == 1) {
    chroma.four(near, x, levels);
    if (!blends_rows) return;
    int others[4];
    chroma.four(far, x, others);
    PIXFUSE_UNROLL
    for (int k = 0; k < 4; ++k) levels[k] = (3 * levels[k] + others[k] + 1 + (y & 1)) >> 2;
  } else if (how.interpolates) {
    int sums[4];
    PIXFUSE_UNROLL
    for (int k = 0; k < 4; ++k) {
      const int column = ((x - 1) >> 1) + k;
      sums[k] = 3 * chroma.one(near, column) + chroma.one(far, column);
    }
    // Each pair of samples has an odd pixel, and then an even one, between them.
    const auto odd = [&](int k) {
      return (3 * sums[k] + sums[k + 1] + (blends_rows ? 7 : 8)) >> 4;
    };
    const auto even = [&](int k) {
      return (sums[k] + 3 * sums[k + 1] + (blends_rows ? 8 : 4)) >> 4;
    };
    const bool starts_odd = (x & 1) != 0;
    levels[0] = select(starts_odd, odd(0), even(0));
    levels[1] = select(starts_odd, even(0), odd(1));
    levels[2] = select(starts_odd, odd(1), even(1));
    levels[3] = select(starts_odd, even(1), odd(2));
  } else {
    PIXFUSE_UNROLL
    for (int k = 0; k < 4; ++k) levels[k] = chroma.one(near, (x + k) / how.width);
  }
}

/// Makes a tile of pixels. A warp has a row at a time, and each lane four pixels, which start where
/// they can be stored as whole words. With `IsGray`, each channel gets the luma.
template <int Channels, bool IsGray = Channels == 1>
PIXFUSE_INLINE void color_tile(const DecodedPicture& picture, const Upsampling how) {
  const u32 tiles_across = ceil_div(picture.width + 3, color_tile_width);
  const u32 tile = blockIdx.x - picture.first_color_tile;
  const int first_x = static_cast<int>(tile % tiles_across) * color_tile_width + 4 * lane_index();
  const int first_y = static_cast<int>(tile / tiles_across) * color_tile_height;
  const SampleReader luma(picture.components[0]);
  const SampleReader cb(picture.components[IsGray ? 0 : 1]);
  const SampleReader cr(picture.components[IsGray ? 0 : 2]);
  const int width = picture.width;
  const int left = picture.left;
  const int top = picture.top;
  const i64 pixel_stride = picture.pixel_stride;
  const i64 row_stride = picture.row_stride;
  const bool is_dense = pixel_stride == Channels;
  const int end_y = lesser(first_y + color_tile_height, picture.height);
  // A warp's rows are a multiple of four apart, so they are all aligned alike.
  constexpr int warps = color_threads / warp_lanes;
  u8* const first_row = picture.target + (first_y + warp_index()) * row_stride;
  const int misalignment = is_dense ? static_cast<int>(reinterpret_cast<u64>(first_row) % 4) : 0;
  const int x = first_x - (Channels == 1 ? misalignment : -misalignment & 3);
  if (x >= width) return;
  const bool stores_words = is_dense && x >= 0 && x + 4 <= width;
  u8* to = first_row + x * pixel_stride;

  PIXFUSE_UNROLL_BY(2)
  for (int y = first_y + warp_index(); y < end_y; y += warps, to += warps * row_stride) {
    int samples[4 * Channels];
    int lumas[4];
    luma.four(luma.row(top + y), left + x, lumas);
    if constexpr (IsGray) {
      PIXFUSE_UNROLL
      for (int i = 0; i < 4 * Channels; ++i) samples[i] = lumas[i / Channels];
    } else {
      int blues[4];
      int reds[4];
      upsample(cb, how, left + x, top + y, blues);
      upsample(cr, how, left + x, top + y, reds);
      PIXFUSE_UNROLL
      for (int k = 0; k < 4; ++k) {
        // The JFIF matrix, with 16 bits of fraction.
        const int base = (lumas[k] << 16) + (1 << 15);
        samples[3 * k] = (base + 91881 * (reds[k] - 128)) >> 16;
        samples[3 * k + 1] = (base - 22554 * (blues[k] - 128) - 46802 * (reds[k] - 128)) >> 16;
        samples[3 * k + 2] = (base + 116130 * (blues[k] - 128)) >> 16;
      }
    }
    u32 words[Channels];
    PIXFUSE_UNROLL
    for (int w = 0; w < Channels; ++w) {
      words[w] = saturated_bytes(samples[4 * w], samples[4 * w + 1], samples[4 * w + 2],
                                 samples[4 * w + 3]);
    }
    if (stores_words) {
      write_words<4 * Channels>(words, to);
      continue;
    }
    PIXFUSE_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (x + k < 0 || x + k >= width) continue;
      PIXFUSE_UNROLL
      for (int i = k * Channels; i < (k + 1) * Channels; ++i)
        to[k * pixel_stride + i % Channels] = static_cast<u8>(words[i / 4] >> 8 * (i % 4));
    }
  }
}

PIXFUSE_INLINE void convert_colors(const Decoding& args) {
  const u32 owner = args.owners[blockIdx.x] / 4;
  if (has_failed(args.verdicts[owner])) return;
  const DecodedPicture& picture = args.pictures[owner];
  const Upsampling how{picture.chroma_width, picture.chroma_height, picture.interpolates != 0};
  if (picture.channels == 1)
    return picture.spreads_gray != 0 ? color_tile<3, true>(picture, how)
                                     : color_tile<1>(picture, how);
  // The two commonest samplings have code of their own, in which the factors are constants.
  if (how.width == 1 && how.height == 1) return color_tile<3>(picture, {1, 1, false});
  if (how.width == 2 && how.height == 2 && how.interpolates)
    return color_tile<3>(picture, {2, 2, true});
  color_tile<3>(picture, how);
}

}  // namespace pixfuse::kernels::jpeg
// NOLINTEND(modernize-avoid-c-arrays)
