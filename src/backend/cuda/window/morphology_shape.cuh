#pragma once

// Erosion and dilation with any shape whose rows narrow from the middle outwards, at a cost that
// grows with the radius. A block loads a tile, and a warp makes two rows at a time. A lane owns
// `Spec::length` columns of the tile; the lanes in the halo only supply their neighbours.
//
// The warp takes in the window's rows from the widest to the narrowest. Before each row, it widens
// the extremes so far by as many pixels as that row is narrower than the one before.

#include "backend/cuda/kernels/store.cuh"
#include "backend/cuda/kernels/tile.cuh"
#include "backend/cuda/window/word_extremes.cuh"

namespace pixfuse::kernels {

template <class Spec>
class ShapeExtremes {
  using Work = typename Spec::Work;
  using Row = Run<Work, Spec::length>;
  using Order = WordExtremes<Spec, 1>;
  static constexpr int slots = Work::slots;
  static constexpr int samples = Spec::length * slots;
  // A key holds one sample of each of the two rows, in its halves. Floats need a key for each row.
  static constexpr int keys = Work::sample_bytes == 4 ? 2 : 1;

 public:
  /// Finds the extremes for two rows. `middle` points to the lane's run in the upper of them.
  PIXFUSE_INLINE ShapeExtremes(const Arguments& args, const u8* middle) {
    Row above = read(middle);
    Row below = read(middle + Tile<Spec>::pitch);
    PIXFUSE_UNROLL
    for (int i = 0; i < keys * samples; ++i) key_[i / samples][i % samples] = pair(above, below, i);
    int reach = args.radius_x;
    PIXFUSE_NO_UNROLL
    for (int down = 1;; ++down) {
      const int next = down <= args.radius_y ? __ldg(args.tables[0] + down) : 0;
      PIXFUSE_NO_UNROLL
      for (; reach > next; --reach) widen();
      if (down > args.radius_y) return;
      const Row higher = read(middle - down * Tile<Spec>::pitch);
      const Row lower = read(middle + (1 + down) * Tile<Spec>::pitch);
      PIXFUSE_UNROLL
      for (int i = 0; i < keys * samples; ++i) {
        u32& key = key_[i / samples][i % samples];
        key = Order::best(Order::best(key, pair(higher, above, i)), pair(below, lower, i));
      }
      above = higher;
      below = lower;
    }
  }

  [[nodiscard]] PIXFUSE_INLINE Row row(int y) const {
    Row run;
    PIXFUSE_UNROLL
    for (int w = 0; w < Row::plane_words; ++w) {
      const u32* const own = key_[0] + w * Row::per_word;
      if constexpr (Work::sample_bytes == 4) {
        run.word[0][w] = select(y == 0, own[0], key_[keys - 1][w]);
      } else if constexpr (Work::sample_bytes == 2) {
        run.word[0][w] = __byte_perm(own[0], own[1], 0x5410 + 0x2222 * y);
      } else {
        run.word[0][w] = __byte_perm(__byte_perm(own[0], own[1], 0x7351),
                                     __byte_perm(own[2], own[3], 0x7351), 0x5410 + 0x2222 * y);
      }
      run.word[0][w] = Order::ordered(run.word[0][w]);
    }
    return run;
  }

 private:
  static PIXFUSE_INLINE Row read(const u8* address) {
    Row run;
    read_words<Row::plane_bytes>(address, run.word[0]);
    PIXFUSE_UNROLL
    for (u32& word : run.word[0]) word = Order::ordered(word);
    return run;
  }

  // The key for sample `i` of two rows. An 8-bit sample lies in the high byte of its half.
  static PIXFUSE_INLINE u32 pair(const Row& upper, const Row& lower, int i) {
    const u32 a = upper.word[0][i % samples / Row::per_word];
    const u32 b = lower.word[0][i % samples / Row::per_word];
    if constexpr (Work::sample_bytes == 4) {
      return select(i < samples, a, b);
    } else {
      return __byte_perm(a, b,
                         sizeof(typename Work::Sample) == 1 ? 0x4400 + 0x1111 * (i % 4)
                                                            : 0x5410 + 0x2222 * (i % 2));
    }
  }

  // Extends each extreme by one pixel to the left and one to the right.
  PIXFUSE_INLINE void widen() {
    PIXFUSE_UNROLL
    for (u32* const key : key_) {
      u32 line[samples + 2 * slots];
      PIXFUSE_UNROLL
      for (int i = 0; i < samples; ++i) line[slots + i] = key[i];
      PIXFUSE_UNROLL
      for (int s = 0; s < slots; ++s) {
        line[s] = __shfl_up_sync(all_lanes, key[samples - slots + s], 1);
        line[slots + samples + s] = __shfl_down_sync(all_lanes, key[s], 1);
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < samples; ++i)
        key[i] = Order::best(Order::best(line[i], line[i + slots]), line[i + 2 * slots]);
    }
  }

  u32 key_[keys][samples];
};

template <class Spec>
PIXFUSE_INLINE void morphology_shape(const Arguments& args) {
  const int halo = args.filter.lines.halo;
  const int left = static_cast<int>(block_index(args) % args.tiles_across) * args.filter.lines.span;
  const int top = static_cast<int>(block_index(args) / args.tiles_across) * Spec::made_rows;
  const int width = lesser(args.filter.lines.span, args.width - left);
  const int height = lesser(Spec::made_rows, args.height - top);
  Tile<Spec>(args, left - halo, top - args.radius_y, halo + width + args.radius_x,
             height + 2 * args.radius_y)
      .load();
  const RowStore<Spec> store(args, left, width, lane_index() - halo / Spec::length,
                             Tile<Spec>::bytes);
  PIXFUSE_NO_UNROLL
  for (int y = 2 * warp_index(); y < height; y += 2 * Spec::threads / warp_lanes) {
    const ShapeExtremes<Spec> rows(args,
                                   Tile<Spec>::at(lane_index() * Spec::length, args.radius_y + y));
    PIXFUSE_NO_UNROLL
    for (int i = 0; i < lesser(2, height - y); ++i) store(rows.row(i), top + y + i);
  }
}

}  // namespace pixfuse::kernels
