#pragma once

// The JPEG encoder's first half: from pixels to each component's samples, and from those to
// quantised DCT blocks, with libjpeg's arithmetic and its rules for edges.

#include "backend/cuda/runtime/device/primitives.cuh"
#include "codec/jpeg/gpu/encode_kernel_records.hpp"
#include "codec/jpeg/gpu/zigzag_math.hpp"
#include "math/jpeg.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.
namespace pixfuse::kernels::jpeg {

using math::jpeg::for_each_zigzag_pair;
using math::jpeg::forward_dct;
using math::jpeg::Ycbcr;

/// Reads four pixels from (x, y) on, as `Channels` words. The picture's last row and column repeat.
template <int Channels>
PIXFUSE_INLINE void read_group(const EncodedPicture& picture, int x, int y, u32* words) {
  const u8* const row = picture.pixels + lesser(y, picture.height - 1) * picture.row_stride;
  if (x + 4 <= picture.width && reinterpret_cast<u64>(row) % 4 == 0)
    return read_words<4 * Channels>(row + x * Channels, words);
  PIXFUSE_UNROLL
  for (int i = 0; i < 4 * Channels; ++i) {
    const u32 sample = row[lesser(x + i / Channels, picture.width - 1) * Channels + i % Channels];
    words[i / 4] = (i % 4 == 0 ? 0 : words[i / 4]) | sample << 8 * (i % 4);
  }
}

PIXFUSE_INLINE Ycbcr color_in_group(const u32* words, int pixel) {
  const auto sample = [&](int i) { return static_cast<int>(words[i / 4] >> 8 * (i % 4) & 255); };
  return {sample(3 * pixel), sample(3 * pixel + 1), sample(3 * pixel + 2)};
}

/// Stores a group's chroma, given each of its four columns' sums. libjpeg alternates its rounding
/// between neighbouring samples where it halves the width.
PIXFUSE_INLINE void store_chroma(const u32* sums, int across, int down, u8* to) {
  if (across == 1) {
    const auto mean = [&](int k) { return (sums[k] + down - 1) >> (down - 1) << 8 * k; };
    *reinterpret_cast<u32*>(to) = mean(0) | mean(1) | mean(2) | mean(3);
  } else if (across == 2) {
    const auto mean = [&](int k) { return (sums[2 * k] + sums[2 * k + 1] + down - 1 + k) >> down; };
    *reinterpret_cast<u16*>(to) = static_cast<u16>(mean(0) | mean(1) << 8);
  } else {
    *to = static_cast<u8>((sums[0] + sums[1] + sums[2] + sums[3] + 2 * down) >> (down + 1));
  }
}

/// Makes the samples of a tile. Each thread has one group of pixels.
PIXFUSE_INLINE void split_components(const Encoding& args) {
  const EncodedPicture& picture = args.pictures[args.owners[blockIdx.x]];
  const int across = picture.across;
  const int down = picture.down;
  const int chroma_pitch = 8 * picture.mcus_across;
  const int luma_pitch = across * chroma_pitch;
  const u32 tiles_across = ceil_div(luma_pitch, 4 * group_tile_width);
  const u32 tile = blockIdx.x - picture.first_tile;
  const int x = 4 * (static_cast<int>(tile % tiles_across) * group_tile_width + lane_index());
  const int group_row = static_cast<int>(tile / tiles_across) * group_tile_height + warp_index();
  if (x >= luma_pitch) return;
  const auto luma_at = [&](int y) {
    return reinterpret_cast<u32*>(picture.samples[0] + i64{y} * luma_pitch + x);
  };
  if (picture.channels == 1) return read_group<1>(picture, x, group_row, luma_at(group_row));

  // Below the picture, libjpeg repeats each component's last row of samples.
  const int source_row = lesser(group_row, (picture.height - 1) / down);
  u32 cb_sums[4] = {};
  u32 cr_sums[4] = {};
  u32 lumas = 0;
  for (int k = 0; k < down; ++k) {
    u32 words[3];
    read_group<3>(picture, x, source_row * down + k, words);
    lumas = 0;
    PIXFUSE_UNROLL
    for (int pixel = 0; pixel < 4; ++pixel) {
      const Ycbcr color = color_in_group(words, pixel);
      lumas |= color.luma << 8 * pixel;
      cb_sums[pixel] += color.cb;
      cr_sums[pixel] += color.cr;
    }
    *luma_at(group_row * down + k) = lumas;
  }
  if (source_row < group_row) *luma_at(group_row * down) = lumas;
  const i64 place = i64{group_row} * chroma_pitch + x / across;
  store_chroma(cb_sums, across, down, picture.samples[1] + place);
  store_chroma(cr_sums, across, down, picture.samples[2] + place);
}

/// A DCT block's place, from its number in the scan.
struct ScanBlock {
  PIXFUSE_INLINE ScanBlock(const EncodedPicture& picture, u32 number) {
    const u32 mcu = number / picture.mcu_blocks;
    const int in_mcu = static_cast<int>(number % picture.mcu_blocks);
    const int luma_blocks = picture.across * picture.down;
    component = greater(in_mcu - luma_blocks + 1, 0);
    x = static_cast<int>(mcu % picture.mcus_across);
    y = static_cast<int>(mcu / picture.mcus_across);
    if (component == 0) {
      x = x * picture.across + in_mcu % picture.across;
      y = y * picture.down + in_mcu / picture.across;
    }
    is_filler = component == 0 && (8 * x >= picture.width || 8 * y >= picture.height);
    blocks_back = component > 0 ? picture.mcu_blocks
                  : in_mcu > 0  ? 1
                                : picture.mcu_blocks - luma_blocks + 1;
  }

  int component;
  int x;
  int y;
  /// Whether the block lies outside the picture, and only fills its MCU. It is coded as a flat
  /// block with the DC value of the block before.
  bool is_filler;
  int blocks_back;  ///< How far back in the scan the component's previous block is.
};

/// The first 8 coefficients of a picture's block. Each next 8 lie `run_blocks` vectors further on.
PIXFUSE_INLINE Vector<16>* coefficients_of(const Encoding& args, const EncodedPicture& picture,
                                           u32 block) {
  return reinterpret_cast<Vector<16>*>(args.coefficients) +
         u64{picture.first_run + block / run_blocks} * 8 * run_blocks + block % run_blocks;
}

/// The number in the scan of this thread's block, in a launch that has a block for each run.
PIXFUSE_INLINE u32 own_block(const EncodedPicture& picture) {
  return (blockIdx.x - picture.first_run) * run_blocks + threadIdx.x;
}

/// Transforms and quantises a run's blocks.
PIXFUSE_INLINE void quantize_blocks(const Encoding& args) {
  const EncodedPicture& picture = args.pictures[args.owners[blockIdx.x]];
  const u32 number = own_block(picture);
  if (number >= picture.block_count) return;
  const ScanBlock place(picture, number);
  if (place.is_filler) return;
  const int pitch = 8 * picture.mcus_across * (place.component == 0 ? picture.across : 1);
  const u8* const samples = picture.samples[place.component] + 8 * (i64{place.y} * pitch + place.x);
  u32 block[64];
  PIXFUSE_UNROLL
  for (int y = 0; y < 8; ++y) {
    u32 words[2];
    read_words<8>(samples + y * pitch, words);
    PIXFUSE_UNROLL
    for (int x = 0; x < 8; ++x) block[8 * y + x] = (words[x / 4] >> 8 * (x % 4) & 255) - 128;
    forward_dct<1, 11>(block + 8 * y);
  }
  PIXFUSE_UNROLL
  for (int x = 0; x < 8; ++x) forward_dct<8, 15>(block + x);

  // A magnitude is below 2^15 and a divisor below 2^11, so the reciprocal divides exactly.
  const u16* const divisors = picture.divisors[place.component];
  const u32* const reciprocals = picture.reciprocals[place.component];
  const auto quantized = [&](u32 frequency, int zigzag) {
    const bool is_negative = static_cast<int>(frequency) < 0;
    const u32 magnitude = is_negative ? 0 - frequency : frequency;
    const u32 level = __umulhi(magnitude + divisors[zigzag] / 2, reciprocals[zigzag]);
    return is_negative ? 0 - level : level;
  };
  u32 pairs[32];
  for_each_zigzag_pair([&](int pair, int first, int second) {
    pairs[pair] = __byte_perm(quantized(block[first], 2 * pair),
                              quantized(block[second], 2 * pair + 1), 0x5410);
  });
  Vector<16>* const vectors = coefficients_of(args, picture, number);
  PIXFUSE_UNROLL
  for (int v = 0; v < 8; ++v)
    write_words<16>(pairs + 4 * v, reinterpret_cast<u8*>(vectors + v * run_blocks));
}

}  // namespace pixfuse::kernels::jpeg
// NOLINTEND(modernize-avoid-c-arrays)
