#pragma once

// Weighted sums for a resize that shrinks the height a lot, and so does little but read. A block
// makes part of one row of the result. Each thread sums 16 bytes of the source's rows down,
// whatever pixels they belong to, into shared memory. Then a thread sums across for each result.
//
// The source is interleaved and dense, no load program or alpha's weight applies, and the border
// replicates.

#include "backend/cuda/resample/resample.cuh"

namespace pixfuse::kernels {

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
      for (int k = 0; k < Batch; k += 2)
        add_two(loads[k].finish(), loads[k + 1].finish(), weights + k, anchors, sums);
    }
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
    PIXFUSE_UNROLL
    for (int i = 0; i < length; ++i) {
      if constexpr (Spec::is_narrow) {
        const u32 both = __byte_perm(weights[0], weights[1], 0x5410);
        const u32 bytes =
            __byte_perm(upper.word[0][i / 4], lower.word[0][i / 4], i % 4 < 2 ? 0x5140 : 0x7362);
        sums[i] = i % 2 == 0 ? weigh_bytes<false>(both, bytes, sums[i])
                             : weigh_bytes<true>(both, bytes, sums[i]);
      } else {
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
  auto* const terms = reinterpret_cast<typename Sums::How::Term*>(shared_memory());
  for (int own = thread_index() * length; origin + own < end; own += Spec::threads * length)
    Shrinker<Spec>::sum_down(args, origin + own, y, terms + own);
  __syncthreads();
  for (int x = left + thread_index(); x < right; x += Spec::threads) {
    Sums::template sum_across<1>(args, x, y, [&](int /*row*/, int column) {
      typename Sums::Terms pixel;
      PIXFUSE_UNROLL
      for (int s = 0; s < Sums::slots; ++s) pixel.slot[s] = terms[sample_of(column) - origin + s];
      return pixel;
    });
  }
}

}  // namespace pixfuse::kernels
