#pragma once

// The box filter on integers, at a cost that doesn't depend on the radius. `Spec::Sum` is wide
// enough for a window's sum. Prefix sums may wrap, but their differences are still exact.
//
// A block owns a strip of rows in a tile of columns, with a halo on each side. A thread owns
// `Spec::length` columns, and slides their sums down the strip. For each row, the block writes the
// prefix sums of those to shared memory; a window's sum is then the difference of two prefixes.
//
// Shared memory is the bottleneck. For unweighted bytes up to radius 63, a window's change from one
// row to the next fits 16 bits. The block then scans those changes instead, with two rows to a
// word, and each thread keeps its windows' sums.
//
// A strip must begin by summing all the rows of its first window. For tall windows, two kernels run
// beforehand: one sums each chunk of rows, as tall as a strip, and the other makes running totals
// of the chunks down each column.

#include "backend/cuda/box/column_sums.cuh"
#include "backend/cuda/kernels/store.cuh"

namespace pixfuse::kernels {

/// The chunks' sums in scratch memory. Each plane of a layered source has its own.
template <class Spec>
PIXFUSE_INLINE Sums<Spec>* chunk_sums(const Arguments& args) {
  return reinterpret_cast<Sums<Spec>*>(args.scratch + args.filter.scan.chunks_offset) +
         i64{blockIdx.y} * args.filter.scan.chunks * Spec::length * args.filter.scan.runs;
}

/// A chunk's sums for pixel `p` of a thread's run. They are laid out so that a warp's accesses are
/// contiguous.
template <class Spec>
PIXFUSE_INLINE Sums<Spec>& chunk_sum(const Arguments& args, int chunk, int run, int p) {
  return chunk_sums<Spec>(args)[(i64{chunk} * Spec::length + p) * args.filter.scan.runs + run];
}

/// Sums each chunk of rows down its columns. A thread owns one run of one chunk.
template <class Spec>
PIXFUSE_INLINE void box_scan_sum_chunks(const Arguments& args) {
  const int chunk = static_cast<int>(block_index(args) / args.tiles_across);
  const int run =
      static_cast<int>(block_index(args) % args.tiles_across * blockDim.x + threadIdx.x);
  ColumnSums<Spec> columns(args, run);
  const int top = chunk * args.filter.scan.strip_rows - args.radius_y;
  columns.add_rows(top, top + args.filter.scan.strip_rows);
  if (run >= args.filter.scan.runs) return;
  PIXFUSE_UNROLL
  for (int p = 0; p < Spec::length; ++p) chunk_sum<Spec>(args, chunk, run, p) = columns.sums[p];
}

/// Turns the chunks' sums into running totals. A thread owns one column of samples.
template <class Spec>
PIXFUSE_INLINE void box_scan_add_chunks(const Arguments& args) {
  using Sum = typename Spec::Sum;
  constexpr int batch = 24;
  const i64 samples = i64{args.filter.scan.runs} * Spec::length * Spec::Work::slots;
  const i64 sample = grid_index(args);
  if (sample >= samples) return;
  Sum* const column = reinterpret_cast<Sum*>(chunk_sums<Spec>(args)) + sample;
  Sum total = 0;
  for (int first = 0; first < args.filter.scan.chunks; first += batch) {
    Sum chunks[batch];
    PIXFUSE_UNROLL
    for (int i = 0; i < batch; ++i)
      chunks[i] = first + i < args.filter.scan.chunks ? column[(first + i) * samples] : 0;
    PIXFUSE_UNROLL
    for (int i = 0; i < batch; ++i) {
      total += chunks[i];
      if (first + i < args.filter.scan.chunks) column[(first + i) * samples] = total;
    }
  }
}

template <class Spec>
class ScanBox {
  static constexpr int length = Spec::length;
  using Pixels = Sums<Spec>;

 public:
  static PIXFUSE_INLINE void run(const Arguments& args) {
    const int strip = static_cast<int>(block_index(args) / args.tiles_across);
    const int left =
        static_cast<int>(block_index(args) % args.tiles_across) * args.filter.scan.span;
    const int top = strip * args.filter.scan.strip_rows;
    const int bottom = lesser(top + args.filter.scan.strip_rows, args.height);
    const int run = left / length + thread_index();
    ColumnSums<Spec> columns(args, run);
    const int summed_rows = add_whole_chunks(args, strip, run, columns.sums);
    columns.add_rows(top - args.radius_y + summed_rows, top + args.radius_y + 1);

    const ScanBox block(args, left);
    if constexpr (Spec::pairs_rows) {
      block.by_pairs_of_changes(columns, top, bottom);
    } else {
      block.by_rows(columns, top, bottom);
    }
  }

 private:
  // One thread's prefix sums: for each of its columns, the total of the tile's columns up to and
  // including that one. The size is an odd number of vectors, so that neighbouring lanes use
  // different banks.
  struct Prefixes {
    static constexpr int sum_bytes = length * sizeof(Pixels);
    alignas(16) u8 bytes[(sum_bytes / 16 | 1) * 16];

    PIXFUSE_INLINE void write(const Pixels* sums) {
      u32 words[sum_bytes / 4];
      memcpy(words, sums, sum_bytes);
      write_words<sum_bytes>(words, bytes);
    }

    PIXFUSE_INLINE void read(Pixels* sums) const {
      u32 words[sum_bytes / 4];
      read_words<sum_bytes>(bytes, words);
      memcpy(sums, words, sum_bytes);
    }
  };

  static PIXFUSE_INLINE Pixels* warp_totals() {
    return reinterpret_cast<Pixels*>(shared_memory() +
                                     blockDim.x / warp_lanes * Spec::staging_bytes);
  }

  static PIXFUSE_INLINE Prefixes* prefixes() {
    return reinterpret_cast<Prefixes*>(warp_totals() + warp_lanes);
  }

  // A thread doesn't store the columns that it sums: summing starts at the left halo, and storing
  // at the span.
  PIXFUSE_INLINE ScanBox(const Arguments& args, int left)
      : args_(args),
        span_(lesser(args.filter.scan.span, args.width - left)),
        warp_left_(warp_index() * warp_lanes * length),
        store_(args, left + warp_left_, lesser(warp_lanes * length, span_ - warp_left_),
               lane_index()),
        centre_(prefixes() + (thread_index() * length < span_ ? thread_index() : 0) +
                args.filter.scan.halo / length) {}

  PIXFUSE_INLINE void by_rows(ColumnSums<Spec>& columns, int top, int bottom) const {
    for (int y = top; y < bottom; ++y) {
      auto entering = columns.start(y + args_.radius_y + 1);
      auto leaving = columns.start(y - args_.radius_y);
      scan(columns.sums);
      if (warp_left_ < span_) {
        Pixels windows[length];
        read_windows(windows);
        store(windows, y);
      }
      columns.slide(entering, leaving);
    }
  }

  // Scans the changes of two rows at a time. The first round scans the column sums themselves, in
  // the same loop, since a second copy of its code would take long to compile.
  PIXFUSE_INLINE void by_pairs_of_changes(ColumnSums<Spec>& columns, int top, int bottom) const {
    Pixels windows[length] = {};
    Pixels* const pairs = columns.sums;
    PIXFUSE_NO_UNROLL
    for (int y = top - 1;; y += 2) {
      auto steps = columns.start_two_steps(y + 2);
      scan(pairs);
      if (warp_left_ < span_) {
        read_windows(pairs);
        if (y < top) {
          PIXFUSE_UNROLL
          for (int p = 0; p < length; ++p) windows[p] = pairs[p];
        }
        PIXFUSE_NO_UNROLL
        for (int row = greater(y, top); row < lesser(y + 2, bottom); ++row) {
          // `factor` picks the low half or the high one. Rounding gives back to the high half what
          // a negative low half borrowed from it.
          const u32 factor = y < top ? 0 : row == y ? 0x10000 : 1;
          PIXFUSE_UNROLL
          for (int p = 0; p < length; ++p) {
            windows[p] = windows[p] + Pixels::of([&](int s) {
                           return static_cast<int>(pairs[p].slot[s] * factor + 0x8000) >> 16;
                         });
          }
          store(windows, row);
        }
      }
      if (y + 2 >= bottom) return;
      columns.changes(steps, pairs);
    }
  }

  // Reads the sums of this thread's windows, as differences of prefixes. Their left ends lie in the
  // columns of two threads, and so do their right ends. `Spec::phase`, the radius modulo the
  // length, says where, so the compiler keeps only the loads that are needed.
  PIXFUSE_INLINE void read_windows(Pixels* windows) const {
    const int threads_away = args_.radius_x / length;
    Pixels lead[2 * length];
    Pixels trail[2 * length];
    PIXFUSE_UNROLL
    for (int i = 0; i < 2; ++i) {
      if (i == 0 || Spec::phase > 0) centre_[threads_away + i].read(lead + i * length);
      centre_[i - 1 - threads_away].read(trail + i * length);
    }
    PIXFUSE_UNROLL
    for (int p = 0; p < length; ++p)
      windows[p] = lead[p + Spec::phase] - trail[p + length - 1 - Spec::phase];
  }

  PIXFUSE_INLINE void store(const Pixels* windows, int y) const {
    store_(Run<typename Spec::Work, length>::of([&](int p) { return windows[p].means(args_); }), y);
  }

  // Sets `sums` to the total of the whole chunks in the strip's first window, and returns how many
  // rows those cover.
  static PIXFUSE_INLINE int add_whole_chunks(const Arguments& args, int strip, int run,
                                             Pixels* sums) {
    if (!Spec::has_chunks || args.filter.scan.chunks == 0) return 0;
    const int chunks = (2 * args.radius_y + 1) / args.filter.scan.strip_rows;
    if (run < args.filter.scan.runs) {
      PIXFUSE_UNROLL
      for (int p = 0; p < length; ++p) {
        sums[p] = chunk_sum<Spec>(args, strip + chunks - 1, run, p);
        if (strip > 0) sums[p] = sums[p] - chunk_sum<Spec>(args, strip - 1, run, p);
      }
    }
    return chunks * args.filter.scan.strip_rows;
  }

  // Writes the block's prefix sums to shared memory. The first barrier also keeps the previous
  // row's prefixes until every warp has read them.
  static PIXFUSE_INLINE void scan(const Pixels* sums) {
    Pixels own = sums[0];
    PIXFUSE_UNROLL
    for (int p = 1; p < length; ++p) own = own + sums[p];
    Pixels total = own;
    PIXFUSE_UNROLL
    for (int distance = 1; distance < warp_lanes; distance *= 2) {
      total = Pixels::of([&](int s) { return add_lane_below(total.slot[s], distance); });
    }
    if (lane_index() == warp_lanes - 1) warp_totals()[warp_index()] = total;
    __syncthreads();
    total = total - own;
    PIXFUSE_NO_UNROLL
    for (int warp = 0; warp < warp_index(); ++warp) total = total + warp_totals()[warp];
    Pixels running[length];
    PIXFUSE_UNROLL
    for (int p = 0; p < length; ++p) running[p] = total = total + sums[p];
    prefixes()[thread_index()].write(running);
    __syncthreads();
  }

  const Arguments& args_;
  int span_;
  int warp_left_;
  RowStore<Spec> store_;
  const Prefixes* centre_;
};

template <class Spec>
PIXFUSE_INLINE void box_scan(const Arguments& args) {
  ScanBox<Spec>::run(args);
}

}  // namespace pixfuse::kernels
