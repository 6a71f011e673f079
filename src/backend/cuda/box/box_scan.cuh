#pragma once

// The box filter on integers, at a cost that doesn't depend on the radius.
//
// A block owns a strip of rows in a tile of columns, with a halo on each side. A thread owns
// `Spec::length` columns, and slides their sums down the strip. For each row, the block scans those
// sums into shared memory; a window's sum is then the difference of two prefixes.
//
// Shared memory is the bottleneck. Where a window's change from one row to the next fits 16 bits,
// the block scans those changes instead, two rows' to a word, and threads keep the windows' sums.
//
// A strip must first sum a whole window's rows. Where that is many, two kernels run beforehand: one
// sums each chunk of a strip's height, and the other adds up the chunks down each column.

#include "backend/cuda/box/column_sums.cuh"
#include "backend/cuda/kernels/store.cuh"

namespace pixfuse::kernels {

/// Each layer has chunks of its own.
template <class Spec>
PIXFUSE_INLINE Sums<Spec>* chunk_sums(const Arguments& args) {
  return reinterpret_cast<Sums<Spec>*>(args.scratch + args.filter.scan.chunks_offset) +
         i64{blockIdx.y} * args.filter.scan.chunks * Spec::length * args.filter.scan.runs;
}

/// Where the sum for pixel `p` of a thread's run lies, so that a warp's accesses are contiguous.
template <class Spec>
PIXFUSE_INLINE Sums<Spec>& chunk_sum(const Arguments& args, int chunk, int run, int p) {
  return chunk_sums<Spec>(args)[(i64{chunk} * Spec::length + p) * args.filter.scan.runs + run];
}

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
  // For each of a thread's columns, the sum of the tile's columns up to it. An odd number of
  // vectors long, so that neighbouring lanes use different banks.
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

  // Threads store the span from its start, which is not where they sum.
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

  // The first row scans the sums themselves, in the same code, since more would take long to
  // compile.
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
          // Rounded, the high half takes back what the low one borrowed.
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

  // Each end of the windows lies in two threads' columns. `Spec::phase`, the radius modulo the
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

  // Returns how many of the first window's rows it added.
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

  // The first barrier also keeps the last row's prefixes until every warp has read them.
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
