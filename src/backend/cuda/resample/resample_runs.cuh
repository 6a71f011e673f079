#pragma once

// Weighted sums of any sample type, where every result has the same weights, as in a blur. A thread
// makes a run of `Spec::length` sums along an axis, from a window of terms that it slides through
// its registers. `math::Weighing` has the arithmetic, and says why the sums can't overflow.
//
// A block owns `Spec::length` rows. Each thread sums one column down, and leaves its terms in
// shared memory, or for wide windows in scratch memory. Then each thread sums across for a run of
// one row. A row's terms are stored in `Spec::length` lines, with column c in line c % length, so
// that neighbouring threads read neighbouring addresses.

#include "backend/cuda/resample/resample.cuh"

namespace pixfuse::kernels {

template <class Spec>
class RunResampler {
  using Sums = Resampler<Spec>;
  using How = typename Sums::How;
  using T = typename Sums::T;
  static constexpr int slots = Sums::slots;
  static constexpr int length = Spec::length;
  static constexpr int row_threads = Spec::threads / length;
  static constexpr int lanes = lesser(row_threads, warp_lanes);

 public:
  using Terms = typename Sums::Terms;
  static constexpr int staging_bytes = Spec::threads / lanes * Spec::staging_bytes;

  /// The block's terms lie from `terms` on, in lines that are `pitch` terms long. The block makes
  /// `span` columns of results.
  PIXFUSE_INLINE RunResampler(const Arguments& args, Terms* terms, int pitch, int span)
      : left(static_cast<int>(block_index(args) % args.tiles_across) * span),
        args_(args),
        top_(static_cast<int>(block_index(args) / args.tiles_across) * length),
        terms_(terms),
        pitch_(pitch),
        span_(span) {}

  /// Sums the thread's column down, and stores its terms as column `first + thread_index()`.
  PIXFUSE_INLINE void sum_down(int first) const {
    const int x = math::border_index(AxisLine(args_, 1, left + thread_index()).first, args_.width,
                                     args_.border);
    const AxisLine line(args_, 0, top_);
    const int last = args_.filter.resample.taps[0] + length - 2;
    typename How::Sum sums[length][slots] = {};
    sum_run(0, line, sums, [&](int tap, Terms* terms) {
      const int found = math::border_index(line.first + lesser(tap + lane_index(), last),
                                           args_.height, args_.border);
      PIXFUSE_UNROLL
      for (int i = 0; i < length; ++i) {
        const int y = __shfl_sync(all_lanes, found, i);
        const auto pixel = Spec::has_constant_border
                               ? load_pixel<Spec>(args_, x, y)
                               : transform<typename Spec::Load, typename Spec::Work>(
                                     args_, read_pixel<typename Spec::Source>(args_, x, y));
        How::terms(pixel.slot, slots, Spec::weight_slot, terms[i].slot);
      }
    });
    PIXFUSE_UNROLL
    for (int i = 0; i < length; ++i) {
      Terms terms;
      How::column_terms(sums[i], slots, Spec::weight_slot, args_.scaling, terms.slot);
      at(i, first + thread_index()) = terms;
    }
  }

  /// Sums across and stores the results. The block's first result has its first term in column
  /// `first`.
  PIXFUSE_INLINE void sum_across(int first) const {
    const int row = thread_index() / row_threads;
    const int run = thread_index() % row_threads;
    const int pixels = lesser(span_, args_.width - left);
    const u32 column = first / length * length + (run * length < pixels ? run : 0) * length;
    typename How::Sum sums[length][slots] = {};
    sum_run(1, AxisLine(args_, 1, 0), sums, [&](int tap, Terms* terms) {
      PIXFUSE_UNROLL
      for (int i = 0; i < length; ++i) terms[i] = at(row, column + tap + i);
    });
    using Result = typename Spec::Result;
    const auto results = Run<Result, length>::of([&](int p) {
      Pixel<Result> result;
      How::template samples<typename Result::Sample>(sums[p], slots, Spec::weight_slot,
                                                     args_.scaling, result.slot);
      return result;
    });
    const int skipped = run / lanes * lanes * length;
    const RowStore<Spec, lanes> store(args_, left + skipped,
                                      lesser(lanes * length, greater(pixels - skipped, 0)),
                                      run % lanes, 0, top_ + row < args_.height);
    store(results, top_ + row);
  }

  int left;

 private:
  [[nodiscard]] PIXFUSE_INLINE Terms& at(int row, u32 column) const {
    return terms_[i64{row * length + static_cast<int>(column % length)} * pitch_ + column / length];
  }

  // Sums one run along an axis. read(tap, terms) gives that tap's terms for each of the run's sums.
  template <class Read>
  PIXFUSE_INLINE void sum_run(int axis, const AxisLine& line,
                              typename How::Sum (&sums)[length][slots], const Read& read) const {
    const int taps = args_.filter.resample.taps[axis];
    Terms anchors[length] = {};
    Terms window[2 * length];
    if constexpr (Spec::has_anchors) {
      read(line.anchor(), anchors);
      PIXFUSE_UNROLL
      for (Terms& anchor : anchors) anchor = Sums::anchors_of(anchor);
    }
    read(0, window);
    PIXFUSE_NO_UNROLL
    for (int group = 0; group * length < taps; ++group) {
      const int first = group * length;
      const int own = first + lane_index() < taps ? line.weight(first + lane_index()) : 0;
      read(first + length, window + length);
      PIXFUSE_UNROLL
      for (int k = 0; k < length; ++k) {
        const int weight = __shfl_sync(all_lanes, own, k);
        if (math::from_bits<T>(weight) == 0) continue;
        PIXFUSE_UNROLL
        for (int i = 0; i < length; ++i) Sums::add(sums[i], weight, window[i + k], anchors[i]);
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < length; ++i) window[i] = window[length + i];
    }
    PIXFUSE_UNROLL
    for (int i = 0; i < length; ++i) Sums::add_anchors(sums[i], anchors[i]);
  }

  const Arguments& args_;
  int top_;
  Terms* terms_;
  int pitch_;
  int span_;
};

template <class Spec>
PIXFUSE_INLINE void resample_runs(const Arguments& args) {
  using Runs = RunResampler<Spec>;
  const Runs block(args,
                   reinterpret_cast<typename Runs::Terms*>(shared_memory() + Runs::staging_bytes),
                   Spec::pitch, args.filter.resample.span);
  block.sum_down(0);
  __syncthreads();
  block.sum_across(0);
}

template <class Spec>
PIXFUSE_INLINE RunResampler<Spec> block_in_scratch(const Arguments& args) {
  const int pitch = args.filter.resample.span;
  return {args,
          reinterpret_cast<typename RunResampler<Spec>::Terms*>(args.scratch) +
              i64{block_index(args) / args.tiles_across} * Spec::length * Spec::length * pitch,
          pitch, Spec::threads};
}

template <class Spec>
PIXFUSE_INLINE void resample_runs_down(const Arguments& args) {
  const RunResampler<Spec> block = block_in_scratch<Spec>(args);
  block.sum_down(block.left);
}

template <class Spec>
PIXFUSE_INLINE void resample_runs_across(const Arguments& args) {
  const RunResampler<Spec> block = block_in_scratch<Spec>(args);
  block.sum_across(block.left);
}

}  // namespace pixfuse::kernels
