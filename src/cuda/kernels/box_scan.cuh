#pragma once

// The box filter on integers, at a cost that doesn't depend on the radius.
//
// A block owns a band of rows in a tile of columns, with a halo on each side. A thread owns
// `Spec::length` columns, and slides their sums down the band. For each row, the block scans those
// sums into shared memory; a window's sum is then the difference of two prefixes.
//
// A band must first sum a whole window's rows. Where that is many, two kernels run beforehand: one
// sums each chunk of a band's height, and the other adds up the chunks down each column.

#include "cuda/kernels/load.cuh"
#include "cuda/kernels/store.cuh"
#include "cuda/kernels/sums.cuh"

namespace pixfuse::kernels {

/// The sums down a thread's columns, any of which, like any row, may lie past an edge.
template <class Spec>
class ColumnSums {
  static constexpr int length = Spec::length;
  using Work = typename Spec::Work;
  using Load = RunLoad<typename Spec::Source, length>;

 public:
  struct Row {
    Load load;
    bool is_constant;
  };

  PIXFUSE_INLINE ColumnSums(const Arguments& args, int x)
      : args_(args),
        x_(x),
        is_inside_(Load::can_start(x, args.width)),
        is_needed_(x + length > -args.radius && x < args.width + args.radius) {
    if (is_inside_) return;
    PIXFUSE_UNROLL
    for (int p = 0; p < length; ++p) columns_[p] = math::border_index(x + p, args.width, args.border);
  }

  [[nodiscard]] PIXFUSE_INLINE Row start(int y) const {
    const int source = math::border_index(y, args_.height, args_.border);
    Row row{{}, source == math::outside};
    if (is_inside_) {
      row.load.start(args_, x_, greater(source, 0));
    } else if (is_needed_) {
      row.load.gather(args_, [&](int p) { return greater(columns_[p], 0); }, greater(source, 0));
    }
    return row;
  }

  PIXFUSE_INLINE void slide(Row& entering, Row& leaving) {
    const Run<Work, length> plus = finish(entering);
    const Run<Work, length> minus = finish(leaving);
    PIXFUSE_UNROLL
    for (int p = 0; p < length; ++p) {
      sums[p] = sums[p] + Sums<Spec>::terms(plus.pixel(p)) - Sums<Spec>::terms(minus.pixel(p));
    }
  }

  PIXFUSE_INLINE void add_rows(int begin, int end) {
    constexpr int batch = Load::registers <= 8 ? 4 : 2;
    PIXFUSE_NO_UNROLL
    for (int y = begin; y < end; y += batch) {
      Row rows[batch];
      PIXFUSE_UNROLL
      for (int i = 0; i < batch; ++i) rows[i] = start(lesser(y + i, end - 1));
      PIXFUSE_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (y + i >= end) break;
        const Run<Work, length> run = finish(rows[i]);
        PIXFUSE_UNROLL
        for (int p = 0; p < length; ++p) sums[p] = sums[p] + Sums<Spec>::terms(run.pixel(p));
      }
    }
  }

  Sums<Spec> sums[length] = {};

 private:
  PIXFUSE_INLINE Run<Work, length> finish(Row& row) const {
    const Run<Work, length> run = transform<typename Spec::Load, Work>(args_, row.load.finish());
    if (args_.border != math::Edge::constant || (is_inside_ && !row.is_constant)) return run;
    return Run<Work, length>::of([&](int p) {
      const bool is_constant = row.is_constant || columns_[p] == math::outside;
      return is_constant ? flat_pixel<Work>(args_.border_value) : run.pixel(p);
    });
  }

  const Arguments& args_;
  int x_;
  bool is_inside_;
  bool is_needed_;
  int columns_[length] = {};
};

/// Where the sum for pixel `p` of a thread's run lies, so that a warp's accesses are contiguous.
template <class Spec>
PIXFUSE_INLINE Sums<Spec>& chunk_sum(const Arguments& args, int chunk, int run, int p) {
  return reinterpret_cast<Sums<Spec>*>(args.scratch)[(i64{chunk} * Spec::length + p) * args.scan.runs + run];
}

template <class Spec>
PIXFUSE_INLINE void box_scan_sum_chunks(const Arguments& args) {
  const int chunk = static_cast<int>(blockIdx.x / args.tiles_across);
  const int run = static_cast<int>(blockIdx.x % args.tiles_across * blockDim.x + threadIdx.x);
  if (run >= args.scan.runs) return;
  ColumnSums<Spec> columns(args, run * Spec::length - args.scan.halo);
  const int top = chunk * args.scan.band_rows - args.radius;
  columns.add_rows(top, top + args.scan.band_rows);
  PIXFUSE_UNROLL
  for (int p = 0; p < Spec::length; ++p) chunk_sum<Spec>(args, chunk, run, p) = columns.sums[p];
}

template <class Spec>
PIXFUSE_INLINE void box_scan_add_chunks(const Arguments& args) {
  using Sum = typename Spec::Sum;
  constexpr int batch = 32;
  const i64 samples = i64{args.scan.runs} * Spec::length * Spec::Work::slots;
  const i64 sample = i64{blockIdx.x} * blockDim.x + threadIdx.x;
  if (sample >= samples) return;
  Sum* const column = reinterpret_cast<Sum*>(args.scratch) + sample;
  Sum total = 0;
  for (int first = 0; first < args.scan.chunks; first += batch) {
    Sum chunks[batch];
    PIXFUSE_UNROLL
    for (int i = 0; i < batch; ++i) chunks[i] = first + i < args.scan.chunks ? column[(first + i) * samples] : 0;
    PIXFUSE_UNROLL
    for (int i = 0; i < batch; ++i) {
      total += chunks[i];
      if (first + i < args.scan.chunks) column[(first + i) * samples] = total;
    }
  }
}

template <class Spec>
class ScanBox {
  static constexpr int length = Spec::length;
  using Pixels = Sums<Spec>;

 public:
  static PIXFUSE_INLINE void run(const Arguments& args) {
    const int band = static_cast<int>(blockIdx.x / args.tiles_across);
    const int left = static_cast<int>(blockIdx.x % args.tiles_across) * args.scan.span;
    const int top = band * args.scan.band_rows;
    const int bottom = lesser(top + args.scan.band_rows, args.height);
    ColumnSums<Spec> columns(args, left - args.scan.halo + thread_index() * length);
    const int summed_rows = add_whole_chunks(args, band, left / length + thread_index(), columns.sums);
    columns.add_rows(top - args.radius + summed_rows, top + args.radius + 1);

    // Threads store the span from its start, which is not where they sum.
    const int span = lesser(args.scan.span, args.width - left);
    const int warp_left = warp_index() * warp_lanes * length;
    const RowStore<Spec> store(args, left + warp_left, lesser(warp_lanes * length, span - warp_left),
                               lane_index(), shared_memory());
    const int own = thread_index() * length < span ? thread_index() : 0;
    for (int y = top; y < bottom; ++y) {
      auto entering = columns.start(y + args.radius + 1);
      auto leaving = columns.start(y - args.radius);
      scan(columns.sums);
      if (warp_left < span) {
        store(Run<typename Spec::Work, length>::of([&](int p) {
                const int centre = args.scan.halo + p;
                return (prefix(own, centre + args.radius) - prefix(own, centre - args.radius - 1)).means(args);
              }),
              y);
      }
      columns.slide(entering, leaving);
    }
  }

 private:
  static PIXFUSE_INLINE Pixels* warp_totals() {
    return reinterpret_cast<Pixels*>(shared_memory() + blockDim.x / warp_lanes * Spec::staging_bytes);
  }

  // The sum of the tile's columns up to the one `offset` past the first of thread `thread`.
  static PIXFUSE_INLINE Pixels& prefix(int thread, u32 offset) {
    return warp_totals()[warp_lanes + offset % length * blockDim.x + offset / length + thread];
  }

  // Returns how many of the first window's rows it added.
  static PIXFUSE_INLINE int add_whole_chunks(const Arguments& args, int band, int run, Pixels* sums) {
    if (args.scan.chunks == 0) return 0;
    const int chunks = (2 * args.radius + 1) / args.scan.band_rows;
    if (run < args.scan.runs) {
      PIXFUSE_UNROLL
      for (int p = 0; p < length; ++p) {
        sums[p] = chunk_sum<Spec>(args, band + chunks - 1, run, p);
        if (band > 0) sums[p] = sums[p] - chunk_sum<Spec>(args, band - 1, run, p);
      }
    }
    return chunks * args.scan.band_rows;
  }

  // The first barrier also keeps the last row's prefixes until every warp has read them.
  static PIXFUSE_INLINE void scan(const Pixels* sums) {
    Pixels own = sums[0];
    PIXFUSE_UNROLL
    for (int p = 1; p < length; ++p) own = own + sums[p];
    Pixels total = own;
    PIXFUSE_UNROLL
    for (int distance = 1; distance < warp_lanes; distance *= 2) {
      const Pixels before = Pixels::of([&](int s) { return __shfl_up_sync(all_lanes, total.slot[s], distance); });
      if (lane_index() >= distance) total = total + before;
    }
    if (lane_index() == warp_lanes - 1) warp_totals()[warp_index()] = total;
    __syncthreads();
    total = total - own;
    for (int warp = 0; warp < warp_index(); ++warp) total = total + warp_totals()[warp];
    PIXFUSE_UNROLL
    for (int p = 0; p < length; ++p) {
      total = total + sums[p];
      prefix(thread_index(), p) = total;
    }
    __syncthreads();
  }
};

template <class Spec>
PIXFUSE_INLINE void box_scan(const Arguments& args) {
  ScanBox<Spec>::run(args);
}

}  // namespace pixfuse::kernels
