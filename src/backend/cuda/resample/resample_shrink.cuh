#pragma once

// Weighted sums for a resize that shrinks the height a lot, and so does little but read. A block
// makes part of one row of the result. Each thread sums 16 bytes of the source's rows down,
// whatever pixels they belong to, into shared memory. Then a thread sums across for each sample
// of the result, with weights that were copied to shared memory while the rows were on their way.
//
// The source is interleaved and dense, no load program or alpha's weight applies, and the border
// replicates.

#include "backend/cuda/kernels/opacity.cuh"
#include "backend/cuda/resample/resample.cuh"

namespace pixfuse::kernels {

/// Adds four bytes of each of two rows to four narrow sums. `weights` has the first row's weight in
/// its low half.
PIXFUSE_INLINE void add_two_rows(u32 first, u32 second, u32 weights, int* sums) {
  PIXFUSE_UNROLL
  for (int i = 0; i < 4; i += 2) {
    const u32 bytes = __byte_perm(first, second, i == 0 ? 0x5140 : 0x7362);
    sums[i] = weigh_bytes<false>(weights, bytes, sums[i]);
    sums[i + 1] = weigh_bytes<true>(weights, bytes, sums[i + 1]);
  }
}

template <class Spec>
class Shrinker {
  using Sums = Resampler<Spec>;
  using How = typename Sums::How;
  using T = typename Sums::T;
  static constexpr int length = 16 / sizeof(T);
  using Samples = Surface<Format<T, 1>, true, Spec::Source::alignment, Spec::Source::layered>;
  using Load = RunLoad<Samples, length>;

 public:
  /// Sums down for the samples of a row from `first` on, and writes their terms.
  static PIXFUSE_INLINE void sum_down(const Arguments& args, int first, int y,
                                      typename How::Term* terms) {
    const int width = args.width * Sums::slots;
    if (Load::can_start(first, width)) {
      sum<Spec::at_once>(args, y, terms,
                         [&](Load& load, int row) { load.start(args, first, row); });
    } else {
      sum<2>(args, y, terms,
             [&](Load& load, int row) { load.start_within(args, first, row, width); });
    }
  }

 private:
  template <int Batch, class Start>
  static PIXFUSE_INLINE void sum(const Arguments& args, int y, typename How::Term* terms,
                                 const Start& start) {
    const AxisLine line(args, 0, y);
    const int taps = args.filter.resample.taps[0];
    const auto row_of = [&](int tap) {
      return lesser(greater(line.first + tap, 0), args.height - 1);
    };
    typename How::Term anchors[length] = {};
    if constexpr (Spec::has_anchors) {
      Load load;
      start(load, row_of(line.anchor()));
      const auto run = load.finish();
      PIXFUSE_UNROLL
      for (int i = 0; i < length; ++i) anchors[i] = How::anchor(run.pixel(i).slot[0]);
    }
    typename How::Sum sums[length] = {};
    u32 common = ~0U;
    PIXFUSE_NO_UNROLL
    for (int first = 0; first < taps; first += Batch) {
      Load loads[Batch];
      int weights[Batch];
      PIXFUSE_UNROLL
      for (int k = 0; k < Batch; ++k) {
        const int tap = lesser(first + k, taps - 1);
        start(loads[k], row_of(tap));
        weights[k] = select(tap == first + k, line.weight(tap), 0);
      }
      PIXFUSE_UNROLL
      for (int k = 0; k < Batch; k += 2) {
        const auto upper = loads[k].finish();
        const auto lower = loads[k + 1].finish();
        add_two(upper, lower, weights + k, anchors, sums);
        PIXFUSE_UNROLL
        for (int w = 0; w < 4; ++w) common &= upper.word[0][w] & lower.word[0][w];
      }
    }
    watch_alpha<Spec>(args, common);
    u32 words[length];
    PIXFUSE_UNROLL
    for (int i = 0; i < length; ++i)
      words[i] =
          math::to_bits(How::column_term(How::total(sums[i], anchors[i]), args.scaling, true));
    write_words<4 * length>(words, reinterpret_cast<u8*>(terms));
  }

  static PIXFUSE_INLINE void add_two(const Run<Samples, length>& upper,
                                     const Run<Samples, length>& lower, const int* weights,
                                     const typename How::Term* anchors, typename How::Sum* sums) {
    if constexpr (Spec::is_narrow) {
      PIXFUSE_UNROLL
      for (int w = 0; w < 4; ++w)
        add_two_rows(upper.word[0][w], lower.word[0][w],
                     __byte_perm(weights[0], weights[1], 0x5410), sums + 4 * w);
    } else {
      PIXFUSE_UNROLL
      for (int i = 0; i < length; ++i) {
        sums[i] = How::add(sums[i], math::from_bits<T>(weights[0]),
                           How::term(upper.pixel(i).slot[0]), anchors[i]);
        sums[i] = How::add(sums[i], math::from_bits<T>(weights[1]),
                           How::term(lower.pixel(i).slot[0]), anchors[i]);
      }
    }
  }
};

template <class Spec>
PIXFUSE_INLINE void resample_shrink(const Arguments& args) {
  using Sums = Resampler<Spec>;
  using How = typename Sums::How;
  constexpr int length = 16 / sizeof(typename Sums::T);
  const int left =
      static_cast<int>(block_index(args) % args.tiles_across) * args.filter.resample.span;
  const auto y = static_cast<int>(block_index(args) / args.tiles_across);
  const int right = lesser(left + args.filter.resample.span, args.result_width);
  const auto sample_of = [&](int column) {
    return lesser(greater(column, 0), args.width - 1) * Sums::slots;
  };
  const int origin = sample_of(AxisLine(args, 1, left).first) & -length;
  const int end = sample_of(AxisLine(args, 1, right - 1).first + args.filter.resample.taps[1] - 1) +
                  Sums::slots;
  // Shared memory holds the lines of the block's results, then those results, then the terms.
  const int line_words = 2 + args.filter.resample.taps[1];
  auto* const lines = reinterpret_cast<int*>(shared_memory());
  int* const results = lines + args.filter.resample.span * line_words;
  auto* const terms = reinterpret_cast<typename How::Term*>(
      lines + ceil_div(args.filter.resample.span * (line_words + Sums::slots), 4) * 4);
  const int* const table = args.tables[1] + i64{left} * line_words;
  for (int i = thread_index(); i < (right - left) * line_words; i += Spec::threads)
    start_word_copy(table + i, lines + i);
  for (int own = thread_index() * length; origin + own < end; own += Spec::threads * length)
    Shrinker<Spec>::sum_down(args, origin + own, y, terms + own);
  finish_copies();
  __syncthreads();

  for (int i = thread_index(); i < (right - left) * Sums::slots; i += Spec::threads) {
    const int* const line = lines + i / Sums::slots * line_words;
    const auto term = [&, first = line[0], slot = i % Sums::slots - origin](int tap) {
      return terms[sample_of(first + tap) + slot];
    };
    const auto anchor = Spec::has_anchors ? How::anchor(term(line[1])) : 0;
    typename How::Sum sum = 0;
    PIXFUSE_UNROLL_BY(8)
    for (int tap = 0; tap < line_words - 2; ++tap)
      sum = How::add(sum, math::from_bits<typename Sums::T>(line[2 + tap]), term(tap), anchor);
    results[i] = math::to_bits(
        How::template sample<typename Spec::Result::Sample>(How::total(sum, anchor), args.scaling));
  }
  __syncthreads();
  for (int x = left + thread_index(); x < right; x += Spec::threads)
    store_pixel<Spec>(args, fill_pixel<typename Spec::Result>(results + (x - left) * Sums::slots),
                      x, y);
}

}  // namespace pixfuse::kernels
