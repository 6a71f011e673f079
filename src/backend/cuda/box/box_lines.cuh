#pragma once

// The box filter on floats, for windows that are too large for a tile, but whose side fits in
// shared memory. One launch sums down the columns into scratch memory, and another along the rows.
// The additions are in the order that `BoxFilter` fixes.
//
// Each launch treats its lines, with their borders, as laid end to end, and a block owns a stretch
// of that sequence. The block doubles the stretch's sums in place: sums of 1 value become sums of
// 2, then 4, and so on. A thread owns the windows that start at its `Spec::items` places. Several
// neighbouring columns are summed side by side, so that their loads coalesce.

#include "backend/cuda/box/sums.cuh"
#include "backend/cuda/kernels/load.cuh"
#include "backend/cuda/kernels/store.cuh"

namespace pixfuse::kernels {

template <class Spec>
class LineSums {
  static constexpr int capacity = Spec::items * Spec::threads;

 public:
  /// Sums this block's windows along `lines` lines of `length` pixels, 2^`shift` lines side by
  /// side. read(line, position) gives the terms at a position that `border_index` returned.
  /// write(line, position, sums) takes a window's sums.
  template <class Read, class Write>
  static PIXFUSE_INLINE void run(const Arguments& args, int lines, int length, int radius,
                                 int shift, const Read& read, const Write& write) {
    const u32 padded = length + 2 * radius;
    const int windows = (capacity >> shift) - 2 * radius;
    const i64 start = i64{block_index(args)} * windows;
    const auto first_group = static_cast<u32>(start / padded);
    const auto first_position = static_cast<u32>(start % padded);
    const auto place_of = [&](int item) {
      const u32 along = first_position + (item >> shift);
      const u32 line = ((first_group + along / padded) << shift) + (item & ((1 << shift) - 1));
      return Place{line, static_cast<int>(along % padded)};
    };

    // The border's branches come before a group's loads, so that the loads are in flight together.
    constexpr int batch = Spec::items % 4 == 0 ? 4 : Spec::items % 3 == 0 ? 3 : 1;
    PIXFUSE_NO_UNROLL
    for (int first = 0; first < Spec::items; first += batch) {
      Place places[batch];
      Sums<Spec> terms[batch];
      PIXFUSE_UNROLL
      for (int k = 0; k < batch; ++k) {
        places[k] = place_of(own(first + k));
        places[k].position = math::border_index(places[k].position - radius, length, args.border);
      }
      PIXFUSE_UNROLL
      for (int k = 0; k < batch; ++k)
        terms[k] =
            read(static_cast<int>(lesser<u32>(places[k].line, lines - 1)), places[k].position);
      PIXFUSE_UNROLL
      for (int k = 0; k < batch; ++k) values()[own(first + k)] = terms[k];
    }
    __syncthreads();
    sum_windows(2 * radius + 1, shift);
    PIXFUSE_NO_UNROLL
    for (int item = thread_index(); item < windows << shift; item += Spec::threads) {
      const auto [line, position] = place_of(item);
      if (line < static_cast<u32>(lines) && position < length)
        write(static_cast<int>(line), position, values()[item]);
    }
  }

 private:
  struct Place {
    u32 line;
    int position;
  };

  static PIXFUSE_INLINE Sums<Spec>* values() {
    return reinterpret_cast<Sums<Spec>*>(shared_memory());
  }
  static PIXFUSE_INLINE int own(int k) { return k * Spec::threads + thread_index(); }

  // Replaces each value in shared memory with the sum of the window that starts there, in the order
  // that `BoxFilter` fixes. Windows that would pass the end of the stretch get sums that nothing
  // reads.
  static PIXFUSE_INLINE void sum_windows(int window, int shift) {
    Sums<Spec> runs[Spec::items];
    Sums<Spec> sums[Spec::items];
    const auto add = [&](Sums<Spec>* totals, int positions_on) {
      PIXFUSE_UNROLL
      for (int k = 0; k < Spec::items; ++k) {
        totals[k] = totals[k] + values()[lesser(own(k) + (positions_on << shift), capacity - 1)];
      }
    };
    const auto publish = [&](const Sums<Spec>* totals) {
      __syncthreads();
      PIXFUSE_UNROLL
      for (int k = 0; k < Spec::items; ++k) values()[own(k)] = totals[k];
      __syncthreads();
    };
    PIXFUSE_UNROLL
    for (int k = 0; k < Spec::items; ++k) runs[k] = sums[k] = values()[own(k)];
    PIXFUSE_NO_UNROLL
    for (int length = 2; length <= window; length *= 2) {
      add(runs, length / 2);
      publish(runs);
      if ((window & length) != 0) add(sums, window & (length - 1));
    }
    publish(sums);
  }
};

template <class Spec>
PIXFUSE_INLINE void box_lines_down(const Arguments& args) {
  LineSums<Spec>::run(
      args, args.width, args.height, args.radius_y, args.filter.passes.abreast_shift,
      [&](int x, int y) { return Sums<Spec>::terms(load_pixel<Spec>(args, x, y)); },
      [&](int x, int y, const Sums<Spec>& sums) { column_sums<Spec>(args, x, y) = sums; });
}

template <class Spec>
PIXFUSE_INLINE void box_lines_across(const Arguments& args) {
  const Sums<Spec> border = border_column_sums<Spec>(args);
  LineSums<Spec>::run(
      args, args.height, args.width, args.radius_x, 0,
      [&](int y, int x) {
        const Sums<Spec> inside = column_sums<Spec>(args, greater(x, 0), y);
        return Sums<Spec>::of(
            [&](int s) { return select(x == math::outside, border.slot[s], inside.slot[s]); });
      },
      [&](int y, int x, const Sums<Spec>& sums) {
        store_pixel<Spec>(args, sums.means(args), x, y);
      });
}

}  // namespace pixfuse::kernels
