#pragma once

// Medians of small windows, by sorting networks. A block loads a tile, and each thread walks down
// one slot of a few neighbouring pixels, two rows at a time. It sorts each row of a window once,
// and merges each pair of rows once, for all the windows that hold them.

#include "backend/cuda/kernels/store.cuh"
#include "backend/cuda/kernels/tile.cuh"
#include "math/rank.hpp"

namespace pixfuse::kernels {

#include "math/network.hpp"

/// The sorted rows of two windows, one a row below the other. Rows count from the upper window's
/// top. Only the upper window has row 0, and only the lower has the last row, which is odd. Both
/// have the rows between, which are kept merged in pairs.
template <class Order, class PairOrder, int Radius>
class TwoWindows {
  static constexpr int side = 2 * Radius + 1;
  using Merging = Network<Order, u32>;

 public:
  PIXFUSE_INLINE void move_down(const u32* even, const u32* odd) {
    PIXFUSE_UNROLL
    for (int i = 0; i < (Radius + 1) * side; ++i)
      evens_[i] = i < Radius * side ? evens_[i + side] : even[i % side];
    PIXFUSE_UNROLL
    for (int i = 0; i < (Radius - 1) * 2 * side; ++i) pairs_[i] = pairs_[i + 2 * side];
    Network<PairOrder, u32>::template merge<side, side>(odd_, even,
                                                        pairs_ + (Radius - 1) * 2 * side);
    PIXFUSE_UNROLL
    for (int i = 0; i < side; ++i) odd_[i] = odd[i];
  }

  PIXFUSE_INLINE void find_medians(u32& upper, u32& lower) const {
    u32 shared[2 * Radius * side];
    merge_pairs<Radius>(pairs_, shared);
    upper = Merging::template median_of<side>(evens_, shared);
    lower = Merging::template median_of<side>(odd_, shared);
  }

 private:
  template <int Count>
  static PIXFUSE_INLINE void merge_pairs(const u32* pairs, u32* out) {
    if constexpr (Count == 1) {
      PIXFUSE_UNROLL
      for (int i = 0; i < 2 * side; ++i) out[i] = pairs[i];
    } else {
      constexpr int half = Count / 2;
      u32 upper[half * 2 * side];
      u32 lower[(Count - half) * 2 * side];
      merge_pairs<half>(pairs, upper);
      merge_pairs<Count - half>(pairs + half * 2 * side, lower);
      Merging::template merge<half * 2 * side, (Count - half) * 2 * side>(upper, lower, out);
    }
  }

  u32 evens_[(Radius + 1) * side] = {};
  u32 pairs_[Radius * 2 * side] = {};
  u32 odd_[side] = {};
};

/// One thread's walk down the tile. A key is the word that the networks compare, and a thread has
/// `Spec::keys` neighbouring windows of keys, one or two. With 8-bit and 16-bit samples, a key also
/// holds in its high half the sample `Spec::keys` pixels to the right, which doubles the medians
/// that each comparison serves.
template <class Spec>
class MedianColumn {
  using Work = typename Spec::Work;
  using T = typename Work::Sample;
  static constexpr int radius = Spec::radius_x;
  static constexpr int side = 2 * radius + 1;
  static constexpr int keys = Spec::keys;
  static constexpr bool is_paired = sizeof(T) < 4;
  using Bits =
      typename Choose<sizeof(T) == 1, u8, typename Choose<is_paired, u16, u32>::Type>::Type;
  // Flipping these bits makes two signed 16-bit samples sort as unsigned ones.
  static constexpr u32 signs = math::Traits<T>::full == math::Traits<s16>::full ? 0x80008000 : 0;
  using Order = typename Choose<is_paired, HalvesOrder, IntegerOrder>::Type;
  // For bytes, some comparisons run on the floating-point pipes, beside those on the integer pipe.
  using RowOrder = typename Choose<sizeof(T) == 1, ByteHalvesOrder, Order>::Type;
  using Windows = TwoWindows<Order, typename Choose<radius == 1, Order, RowOrder>::Type, radius>;
  using Sorting = Network<RowOrder, u32>;

 public:
  static constexpr int result_pitch = Spec::span * Work::element_bytes;

  /// Writes `rows` rows of medians to `results`, or one more if `rows` is odd.
  static PIXFUSE_INLINE void walk(int rows, u8* results) {
    const int offset =
        thread_index() / Work::slots * (is_paired ? 2 : 1) * keys * Work::element_bytes +
        thread_index() % Work::slots * Work::sample_bytes;
    Windows windows[keys];
    const u8* from = Tile<Spec>::at(-radius, -radius) + offset;
    PIXFUSE_NO_UNROLL
    for (int y = -2 * radius; y < rows; y += 2, from += 2 * Tile<Spec>::pitch) {
      move_down(from, windows);
      if (y >= 0) write_medians(windows, results + y * result_pitch + offset);
    }
  }

 private:
  static PIXFUSE_INLINE void move_down(const u8* first, Windows* windows) {
    u32 even[keys][side];
    u32 odd[keys][side];
    sort_rows(first, even);
    sort_rows(first + Tile<Spec>::pitch, odd);
    PIXFUSE_UNROLL
    for (int k = 0; k < keys; ++k) windows[k].move_down(even[k], odd[k]);
  }

  static PIXFUSE_INLINE void write_medians(const Windows* windows, u8* first) {
    PIXFUSE_UNROLL
    for (int k = 0; k < keys; ++k) {
      u32 upper = 0;
      u32 lower = 0;
      windows[k].find_medians(upper, lower);
      write(upper, first + k * Work::element_bytes);
      write(lower, first + k * Work::element_bytes + result_pitch);
    }
  }

  static PIXFUSE_INLINE u32 read(const u8* address) {
    const Bits* const samples = reinterpret_cast<const Bits*>(address);
    if constexpr (is_paired) {
      return (samples[0] + samples[keys * Work::slots] * 0x10000U) ^ signs;
    } else {
      return math::float_order(static_cast<int>(*samples));
    }
  }

  static PIXFUSE_INLINE void write(u32 key, u8* address) {
    Bits* const samples = reinterpret_cast<Bits*>(address);
    if constexpr (is_paired) {
      samples[0] = static_cast<Bits>(key ^ signs);
      samples[keys * Work::slots] = static_cast<Bits>((key ^ signs) >> 16);
    } else {
      *samples = math::float_order(static_cast<int>(key));
    }
  }

  // Sorts one row of each of the thread's windows. The keys that two windows share are sorted once.
  static PIXFUSE_INLINE void sort_rows(const u8* first, u32 (&rows)[keys][side]) {
    const auto key = [&](int x) { return read(first + x * Work::element_bytes); };
    if constexpr (keys == 1) {
      Sorting::template sort<side>(key, 0, rows[0]);
    } else {
      u32 shared[side - 1];
      Sorting::template sort<side - 1>(key, 1, shared);
      const u32 ends[] = {key(0), key(side)};
      PIXFUSE_UNROLL
      for (int k = 0; k < 2; ++k) Sorting::template merge<side - 1, 1>(shared, ends + k, rows[k]);
    }
  }
};

/// The medians are gathered at `Spec::results_offset` in shared memory, and then stored by rows.
/// `RowStore` reuses the tile's memory, which is no longer needed.
template <class Spec>
PIXFUSE_INLINE void median(const Arguments& args) {
  constexpr int lanes = Spec::span / Spec::length;
  const Tile<Spec> tile(args);
  u8* const results = shared_memory() + Spec::results_offset;
  tile.load();
  MedianColumn<Spec>::walk(tile.height, results);
  __syncthreads();

  const int index = thread_index() % lanes;
  PIXFUSE_NO_UNROLL
  for (int first = warp_index() * (warp_lanes / lanes); first < tile.height;
       first += Spec::threads / lanes) {
    const int row = first + lane_index() / lanes;
    Run<typename Spec::Work, Spec::length> run;
    read_words<run.plane_bytes>(
        results + lesser(row, tile.height - 1) * MedianColumn<Spec>::result_pitch +
            index * run.plane_bytes,
        run.word[0]);
    RowStore<Spec, lanes>(args, tile.left, tile.width, index, 0, row < tile.height)(run,
                                                                                    tile.top + row);
  }
}

}  // namespace pixfuse::kernels
