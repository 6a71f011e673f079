#pragma once

// A picture through JPEG's DCT and back. A block holds a tile's luma in shared memory, and its
// chroma with a ring of DCT blocks around it, for the interpolation. Each thread takes one DCT
// block through both transforms in registers.

#include "backend/cuda/kernels/store.cuh"
#include "math/jpeg.hpp"

namespace pixfuse::kernels {

template <class Spec>
class JpegTile {
  static constexpr bool has_color = Spec::Work::slots == 3;
  static constexpr int width = 4 * warp_lanes;
  static constexpr int height = Spec::rows;
  static constexpr int ring = has_color ? 8 : 0;
  static constexpr int chroma_width = width / 2 + 2 * ring;
  static constexpr int chroma_height = height / 2 + 2 * ring;
  static constexpr int chroma_bytes = has_color ? chroma_width * chroma_height : 0;

 public:
  PIXFUSE_INLINE explicit JpegTile(const Arguments& args)
      : args_(args),
        left_(static_cast<int>(block_index(args) % args.tiles_across) * width),
        top_(static_cast<int>(block_index(args) / args.tiles_across) * height),
        last_column_((args.width - 1) / 2),
        last_row_((args.height - 1) / 2) {}

  // Each item is 2×2 pixels, which share their chroma. Past the picture's right edge its pixels
  // repeat, and past its bottom each component's samples do.
  PIXFUSE_INLINE void split() const {
    PIXFUSE_NO_UNROLL
    for (int item = thread_index(); item < chroma_width * chroma_height; item += Spec::threads) {
      const int x = item % chroma_width - ring;
      const int y = item / chroma_width - ring;
      const int column = left_ / 2 + x;
      const int row = top_ / 2 + y;
      if (column < 0 || row < 0 || column > (last_column_ | 7) || row > (last_row_ | 7)) continue;
      u32 lumas[4];
      u32 cb = 0;
      u32 cr = 0;
      PIXFUSE_UNROLL
      for (int k = 0; k < 4; ++k) {
        const auto pixel =
            load_pixel<Spec>(args_, lesser(2 * column + k % 2, args_.width - 1),
                             lesser(2 * lesser(row, last_row_) + k / 2, args_.height - 1));
        lumas[k] = pixel.slot[0];
        if constexpr (has_color) {
          const math::jpeg::Ycbcr color(pixel.slot[0], pixel.slot[1], pixel.slot[2]);
          lumas[k] = color.luma;
          cb += color.cb;
          cr += color.cr;
        }
      }
      if constexpr (has_color) {
        chroma(0)[item] = math::jpeg::halved_chroma(static_cast<int>(cb), column);
        chroma(1)[item] = math::jpeg::halved_chroma(static_cast<int>(cr), column);
      }
      if (x < 0 || y < 0 || x >= width / 2 || y >= height / 2) continue;
      const u32 lower = lumas[2] | lumas[3] << 8;
      u16* const pairs = reinterpret_cast<u16*>(luma()) + y * width + x;
      pairs[0] = row > last_row_ ? lower : lumas[0] | lumas[1] << 8;
      pairs[width / 2] = lower;
    }
  }

  // The DCT blocks that lie outside the picture hold anything, and nothing reads them afterwards.
  PIXFUSE_INLINE void recode() const {
    constexpr int luma_blocks = width * height / 64;
    static_assert(luma_blocks + 2 * chroma_bytes / 64 <= Spec::threads);
    const bool is_luma = thread_index() < luma_blocks;
    const int number = thread_index() - (is_luma ? 0 : luma_blocks);
    if (!is_luma && number >= 2 * chroma_bytes / 64) return;
    const int pitch = is_luma ? width : chroma_width;
    u8* const samples =
        (is_luma ? luma() : chroma(0)) + 8 * (number / (pitch / 8) * pitch + number % (pitch / 8));
    const int* const table = args_.tables[0] + (is_luma ? 0 : math::jpeg::step_table_words);
    u32 block[64];
    PIXFUSE_UNROLL
    for (int y = 0; y < 8; ++y) {
      u32 words[2];
      read_words<8>(samples + y * pitch, words);
      PIXFUSE_UNROLL
      for (int x = 0; x < 8; ++x) block[8 * y + x] = (words[x / 4] >> 8 * (x % 4) & 255) - 128;
      math::jpeg::forward_dct<1, 11>(block + 8 * y);
    }
    PIXFUSE_UNROLL
    for (int x = 0; x < 8; ++x) math::jpeg::requantize_column<8>(block + x, table + x);
    PIXFUSE_UNROLL
    for (int y = 0; y < 8; ++y) {
      math::jpeg::inverse_dct<8, 1, 18>(block + 8 * y, 128);
      const auto at = [&](int x) { return static_cast<int>(block[8 * y + x]); };
      const u32 words[2] = {saturated_bytes(at(0), at(1), at(2), at(3)),
                            saturated_bytes(at(4), at(5), at(6), at(7))};
      write_words<8>(words, samples + y * pitch);
    }
  }

  // A warp stores a row at a time, and each of its lanes four pixels.
  PIXFUSE_INLINE void store() const {
    const RowStore<Spec> store(args_, left_, lesser(width, args_.width - left_), lane_index(),
                               width * height + 2 * chroma_bytes);
    PIXFUSE_NO_UNROLL
    for (int y = warp_index(); y < lesser(height, args_.height - top_);
         y += Spec::threads / warp_lanes) {
      int levels[4][3];
      PIXFUSE_UNROLL
      for (int p = 0; p < 4; ++p) {
        const int x = 4 * lane_index() + p;
        levels[p][0] = luma()[y * width + x];
        if constexpr (has_color) {
          const math::jpeg::Rgb color(levels[p][0], doubled(0, x, y), doubled(1, x, y));
          levels[p][0] = color.red;
          levels[p][1] = color.green;
          levels[p][2] = color.blue;
        }
      }
      constexpr int slots = Spec::Work::slots;
      store(Run<typename Spec::Result, 4>::of_samples(
                [&](int i) { return levels[i / slots][i % slots]; }),
            top_ + y);
    }
  }

 private:
  static PIXFUSE_INLINE u8* luma() { return shared_memory(); }
  static PIXFUSE_INLINE u8* chroma(int component) {
    return luma() + width * height + component * chroma_bytes;
  }

  // A component of chroma at the tile's pixel (x, y).
  [[nodiscard]] PIXFUSE_INLINE int doubled(int component, int x, int y) const {
    const int reach = args_.filter.jpeg.interpolates;
    const auto beside = [&](int own, int origin, int last) {
      return lesser(greater((origin + own) / 2 + reach * (own % 2 * 2 - 1), 0), last) - origin / 2;
    };
    const auto down = [&](int column) {
      const u8* const samples = chroma(component) + ring * chroma_width + ring + column;
      return 3 * samples[y / 2 * chroma_width] + samples[beside(y, top_, last_row_) * chroma_width];
    };
    return math::jpeg::doubled_chroma(down(x / 2), down(beside(x, left_, last_column_)), x);
  }

  const Arguments& args_;
  int left_;
  int top_;
  int last_column_;  // These two count samples of chroma, in the whole picture.
  int last_row_;
};

template <class Spec>
PIXFUSE_INLINE void jpeg_round_trip(const Arguments& args) {
  const JpegTile<Spec> tile(args);
  tile.split();
  __syncthreads();
  order_memory_accesses();
  tile.recode();
  __syncthreads();
  order_memory_accesses();
  tile.store();
}

}  // namespace pixfuse::kernels
