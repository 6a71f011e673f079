#pragma once

// The box filter on 8-bit samples, up to radius 7. A window's sum is at most 225 × 255, which fits
// 16 bits, so each register holds two sums.
//
// A block loads a tile, and each warp takes a few of its rows. A lane owns `Spec::length` columns,
// and slides their sums down the rows. It packs the column sums of two rows into one register, gets
// those beyond its own columns from neighbouring lanes, and slides the window along both rows at
// once. The lanes at a warp's ends store nothing, and only supply their neighbours.

#include "backend/cuda/box/byte_sums.cuh"
#include "backend/cuda/kernels/store.cuh"
#include "backend/cuda/kernels/tile.cuh"

namespace pixfuse::kernels {

template <class Spec>
class SmallBox {
  using Work = typename Spec::Work;
  static constexpr int radius = Spec::radius_x;
  static constexpr int radius_y = Spec::radius_y;
  static constexpr int length = Spec::length;
  static constexpr int slots = Work::slots;
  static constexpr int words = length * slots / 4;
  static constexpr u32 area = (2 * radius + 1) * (2 * radius_y + 1);
  static constexpr int warp_rows = Spec::rows / (Spec::threads / warp_lanes);
  static constexpr int supplying_lanes = (warp_lanes - Spec::span / length) / 2;
  static_assert(area * 255 + area / 2 < 65536 && warp_rows % 2 == 0 &&
                supplying_lanes * length >= radius);

 public:
  static PIXFUSE_INLINE void run(const Arguments& args) {
    const Tile<Spec> tile(args);
    tile.load();
    const int first_row = warp_index() * warp_rows;
    const int run_index = lane_index() - supplying_lanes;
    const u8* const column = Tile<Spec>::at(run_index * length, first_row);
    const auto row = [&](int y) { return column + y * Tile<Spec>::pitch; };
    const RowStore<Spec> store(args, tile.left, tile.width, run_index, Tile<Spec>::bytes);

    ByteSums<words> sums;
    PIXFUSE_UNROLL
    for (int y = -radius_y; y < radius_y; ++y) sums.template add<1>(row(y));
    PIXFUSE_NO_UNROLL
    for (int y = 0; y < warp_rows && first_row + y < tile.height; y += 2) {
      sums.template add<1>(row(y + radius_y));
      const ByteSums<words> upper = sums;
      sums.template add<1>(row(y + radius_y + 1));
      sums.template add<-1>(row(y - radius_y));
      u32 pairs[length * slots];
      sum_across(upper, sums, pairs);
      sums.template add<-1>(row(y - radius_y + 1));

      store(means<false>(pairs), tile.top + first_row + y);
      if (first_row + y + 1 < tile.height) store(means<true>(pairs), tile.top + first_row + y + 1);
    }
  }

 private:
  // Sets `pairs` to each window's sum, plus half its area for rounding. The upper row's is in the
  // low half of a word, and the lower row's in the high half.
  static PIXFUSE_INLINE void sum_across(const ByteSums<words>& upper, const ByteSums<words>& lower,
                                        u32* pairs) {
    PIXFUSE_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      u32 line[length + 2 * radius];
      u32* const own = line + radius;
      PIXFUSE_UNROLL
      for (int p = 0; p < length; ++p) {
        const int byte = p * slots + slot;
        own[p] =
            __byte_perm(upper.holding(byte), lower.holding(byte), byte % 4 < 2 ? 0x5410 : 0x7632);
      }
      PIXFUSE_UNROLL
      for (int p = 0; p < radius; ++p) {
        own[-1 - p] = __shfl_up_sync(all_lanes, own[length - 1 - p % length], 1 + p / length);
        own[length + p] = __shfl_down_sync(all_lanes, own[p % length], 1 + p / length);
      }
      u32 sum = area / 2 * 0x10001;
      PIXFUSE_UNROLL
      for (int p = -radius; p <= radius; ++p) sum += own[p];
      pairs[slot] = sum;
      PIXFUSE_UNROLL
      for (int p = 1; p < length; ++p) {
        sum += own[p + radius] - own[p - radius - 1];
        pairs[p * slots + slot] = sum;
      }
    }
  }

  // Divides the high or the low halves by the area. One multiplication leaves each mean in a byte
  // of the product. A high half needn't be extracted first, because the low half under it is too
  // small to carry into the quotient.
  template <bool High>
  static PIXFUSE_INLINE Run<Work, length> means(const u32* pairs) {
    const auto product = [&](int byte) {
      return High ? __umulhi(pairs[byte], 0xffffffff / area + 1)
                  : (pairs[byte] & 0xffff) * (0xffffff / area + 1);
    };
    constexpr u32 pick = High ? 0x0062 : 0x0073;
    Run<Work, length> run;
    PIXFUSE_UNROLL
    for (int w = 0; w < words; ++w) {
      run.word[0][w] =
          __byte_perm(__byte_perm(product(4 * w), product(4 * w + 1), pick),
                      __byte_perm(product(4 * w + 2), product(4 * w + 3), pick), 0x5410);
    }
    return run;
  }
};

template <class Spec>
PIXFUSE_INLINE void box_small(const Arguments& args) {
  SmallBox<Spec>::run(args);
}

}  // namespace pixfuse::kernels
