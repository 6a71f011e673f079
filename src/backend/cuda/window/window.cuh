#pragma once

// Convolution and Canny's non-maximum suppression, over a small window. A block loads a tile, and
// each warp takes a few of its rows. A lane owns a run of `Spec::length` pixels in each of those
// rows. Every loop is unrolled, so the compiler shares the work that neighbouring windows have in
// common. `math::Weighing` says why a convolution's sums can't overflow.

#include "backend/cuda/kernels/store.cuh"
#include "backend/cuda/kernels/tile.cuh"
#include "math/edge.hpp"

namespace pixfuse::kernels {

/// A lane's pixels in registers: its run in each of the warp's rows, with the halo around them.
template <class Spec>
class Patch {
  using Work = typename Spec::Work;
  using T = typename Work::Sample;
  static constexpr int run_bytes = Spec::length * Work::element_bytes;
  static constexpr int access = widest_access(run_bytes);
  static constexpr int lead_bytes = ceil_div(Spec::radius_x * Work::element_bytes, access) * access;
  static constexpr int row_bytes = run_bytes + 2 * lead_bytes;

 public:
  static constexpr int rows = Spec::rows / (Spec::threads / warp_lanes);
  static constexpr int samples = Spec::length * Work::slots;

  /// Loads the block's tile, and reads this lane's patch from it. The whole block must call this.
  PIXFUSE_INLINE explicit Patch(const Arguments& args)
      : tile_(args), store_(args, tile_.left, tile_.width, lane_index(), Tile<Spec>::bytes) {
    tile_.load();
    const u8* const first =
        Tile<Spec>::at(lane_index() * Spec::length, warp_index() * rows - Spec::radius_y) -
        lead_bytes;
    PIXFUSE_UNROLL
    for (int y = 0; y < rows + 2 * Spec::radius_y; ++y)
      read_words<row_bytes, access>(first + y * Tile<Spec>::pitch, word_[y]);
  }

  /// The column and the row of the patch's first pixel in the picture.
  [[nodiscard]] PIXFUSE_INLINE int left() const { return tile_.left + lane_index() * Spec::length; }
  [[nodiscard]] PIXFUSE_INLINE int top() const { return tile_.top + warp_index() * rows; }

  /// Sample `i` of row `y`. Both count from the patch's first pixel, and may reach into the halo.
  [[nodiscard]] PIXFUSE_INLINE math::Wide<T> sample(int i, int y) const {
    const int byte = lead_bytes + i * Work::sample_bytes;
    return unpack<T>(word_[y + Spec::radius_y][byte / 4], byte % 4 / Work::sample_bytes);
  }

  /// Puts 8-bit samples `i` and `j` of row `y` in bytes `Low` and `High` of a word. Its other bytes
  /// are arbitrary.
  template <int Low, int High>
  [[nodiscard]] PIXFUSE_INLINE u32 two_bytes(int i, int j, int y) const {
    const int a = lead_bytes + i;
    const int b = lead_bytes + j;
    const u32* const row = word_[y + Spec::radius_y];
    if (a % 4 == Low && b == a + High - Low) return row[a / 4];
    if (a % 4 == Low - 1 && b == a + High - Low) return row[a / 4] * 256;
    return __byte_perm(row[a / 4], row[b / 4], a % 4 << 4 * Low | (4 + b % 4) << 4 * High);
  }

  /// Packs `count` 8-bit samples into the low bytes of a word: sample `i` of row `y`, and the same
  /// slot of the pixels that follow it.
  [[nodiscard]] PIXFUSE_INLINE u32 neighbours(int i, int count, int y) const {
    const int a = lead_bytes + i;
    const u32* const row = word_[y + Spec::radius_y];
    const auto byte = [&](int k) { return i + lesser(k, count - 1) * Work::slots; };
    if (count <= 2) return two_bytes<0, 1>(i, byte(1), y);
    if (Work::slots > 1)
      return __byte_perm(two_bytes<0, 1>(i, byte(1), y), two_bytes<0, 1>(byte(2), byte(3), y),
                         0x5410);
    return a % 4 == 0
               ? row[a / 4]
               : __byte_perm(row[a / 4], row[(a + count - 1) / 4], 0x3210 + 0x1111 * (a % 4));
  }

  PIXFUSE_INLINE void store(const Run<typename Spec::Result, Spec::length>& run, int y) const {
    if (warp_index() * rows + y < tile_.height) store_(run, top() + y);
  }

 private:
  Tile<Spec> tile_;
  RowStore<Spec> store_;
  u32 word_[rows + 2 * Spec::radius_y][row_bytes / 4];
};

/// Convolves each lane's patch. Narrow sums take `Spec::taps` taps of a row in one instruction:
/// two, or four if the weights fit bytes.
template <class Spec>
PIXFUSE_INLINE void window_convolve(const Arguments& args) {
  using T = typename Spec::Work::Sample;
  using Result = typename Spec::Result;
  using How = math::Weighing<T, Spec::is_narrow != 0>;
  constexpr int columns = 2 * Spec::radius_x + 1;
  constexpr int step = Spec::taps;
  constexpr int slots = Spec::Work::slots;
  u32 weights[2 * Spec::radius_y + 1][columns] = {};
  PIXFUSE_UNROLL
  for (int i = 0; i < (2 * Spec::radius_y + 1) * columns; ++i) {
    const u32 weight = __ldg(args.tables[0] + i) & 0xffffffff >> (32 - 32 / step);
    weights[i / columns][i % columns / step * step] |= weight << i % columns % step * (32 / step);
  }
  const int bits = Spec::has_fraction ? args.scaling.last_bits : 0;
  const int bias = Spec::is_narrow ? static_cast<int>(args.scaling.offset) + (1 << bits >> 1) : 0;

  const Patch<Spec> patch(args);
  PIXFUSE_UNROLL
  for (int y = 0; y < Patch<Spec>::rows; ++y) {
    const auto convolve = [&](int sample) {
      typename How::Sum sum = bias;
      PIXFUSE_UNROLL
      for (int row = 0; row <= 2 * Spec::radius_y; ++row) {
        PIXFUSE_UNROLL
        for (int x = 0; x < columns; x += step) {
          const int i = sample + (x - Spec::radius_x) * slots;
          const int down = y + row - Spec::radius_y;
          if constexpr (Spec::is_narrow) {
            const u32 bytes = patch.neighbours(i, lesser(step, columns - x), down);
            sum = step == 4 ? weigh_four_bytes(weights[row][x], bytes, sum)
                            : weigh_bytes<false>(weights[row][x], bytes, sum);
          } else {
            sum = How::add(sum, math::from_bits<T>(weights[row][x]),
                           How::term(patch.sample(i, down)), 0);
          }
        }
      }
      if constexpr (Spec::is_narrow) {
        return sum >> bits;
      } else {
        if constexpr (Spec::may_overflow) sum = How::within_an_int(sum, args.scaling);
        return How::template sample<typename Result::Sample>(sum, args.scaling);
      }
    };
    patch.store(Run<Result, Spec::length>::of_samples(convolve), y);
  }
}

/// Marks the weak and strong edges of a gray picture. Strengths outside the picture count as 0.
template <class Spec>
PIXFUSE_INLINE void window_suppression(const Arguments& args) {
  using T = typename Spec::Work::Sample;
  using Slope = math::Slope<math::Wide<T>>;
  const Patch<Spec> patch(args);
  Slope slopes[Patch<Spec>::rows + 2][Spec::length + 2];
  math::Wide<T> strengths[Patch<Spec>::rows + 2][Spec::length + 2];
  PIXFUSE_UNROLL
  for (int y = -1; y <= Patch<Spec>::rows; ++y) {
    PIXFUSE_UNROLL
    for (int x = -1; x <= Spec::length; ++x) {
      const bool is_inside = static_cast<u32>(patch.left() + x) < static_cast<u32>(args.width) &&
                             static_cast<u32>(patch.top() + y) < static_cast<u32>(args.height);
      slopes[y + 1][x + 1] =
          Slope::of([&](int dx, int dy) { return patch.sample(x + dx, y + dy); });
      strengths[y + 1][x + 1] = is_inside ? slopes[y + 1][x + 1].strength(Spec::is_squared) : 0;
    }
  }
  PIXFUSE_UNROLL
  for (int y = 0; y < Patch<Spec>::rows; ++y) {
    const auto mark = [&](int x) {
      return slopes[y + 1][x + 1].edge(
          [&](int dx, int dy) { return strengths[y + 1 + dy][x + 1 + dx]; },
          math::from_bits<T>(args.filter.suppression.low),
          math::from_bits<T>(args.filter.suppression.high));
    };
    patch.store(Run<typename Spec::Result, Spec::length>::of_samples(mark), y);
  }
}

}  // namespace pixfuse::kernels
