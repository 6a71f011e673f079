#pragma once

// Weighted sums down and then across, for any sample type and any weights. `math::Weighing` has the
// arithmetic, and says why the sums can't overflow.
//
// A thread sums one source column down for `Spec::rows` neighbouring rows of the result, which
// share its loads. Where the taps across are few, `resample` keeps those sums in shared memory, and
// its threads then sum across for the block's results. Otherwise `resample_down` writes them to
// scratch memory, and a thread of `resample_across` makes one pixel.

#include "backend/cuda/kernels/store.cuh"

namespace pixfuse::kernels {

/// One result's entry in `Axis::lines`: its first tap, its anchor tap and its weights.
class AxisLine {
 public:
  AxisLine() = default;
  PIXFUSE_INLINE AxisLine(const Arguments& args, int axis, int result) : words_(args.tables[axis]) {
    const bool is_uniform = args.filter.resample.lines[axis] == 0;
    words_ += is_uniform ? 0 : i64{result} * (2 + args.filter.resample.taps[axis]);
    first = __ldg(words_) + (is_uniform ? result : 0);
  }

  [[nodiscard]] PIXFUSE_INLINE int anchor() const { return __ldg(words_ + 1); }
  [[nodiscard]] PIXFUSE_INLINE int weight(int tap) const { return __ldg(words_ + 2 + tap); }

  int first;

 private:
  const int* words_;
};

template <class Spec>
struct Resampler {
  using Work = typename Spec::Work;
  using T = typename Work::Sample;
  using How = math::Weighing<T, Spec::is_narrow != 0>;
  static constexpr int slots = Work::slots;
  static constexpr int rows = Spec::rows;

  struct alignas(widest_access(4 * slots)) Terms {
    typename How::Term slot[slots];
  };

  /// Sums column `x` down for `rows` rows of results from `top` on, and calls use(i, terms) for
  /// each. Rows past the result's last repeat it. `x` comes from `border_index`.
  template <class Use>
  static PIXFUSE_INLINE void sum_down(const Arguments& args, int x, int top, const Use& use) {
    const int taps = args.filter.resample.taps[0];
    const auto terms_at = [&](int y) {
      Terms terms;
      How::terms(load_pixel<Spec>(args, x, y).slot, slots, Spec::weight_slot, terms.slot);
      return terms;
    };
    const auto bordered = [&](int y) {
      return terms_at(math::border_index(y, args.height, args.border));
    };
    AxisLine lines[rows];
    Terms anchors[rows] = {};
    typename How::Sum sums[rows][slots] = {};
    PIXFUSE_UNROLL
    for (int i = 0; i < rows; ++i) {
      lines[i] = AxisLine(args, 0, lesser(top + i, args.result_height - 1));
      if constexpr (Spec::has_anchors)
        anchors[i] = anchors_of(bordered(lines[i].first + lines[i].anchor()));
    }
    const auto add_row = [&](int y, const Terms& terms) {
      PIXFUSE_UNROLL
      for (int i = 0; i < rows; ++i) {
        const int tap = y - lines[i].first;
        if (static_cast<u32>(tap) < static_cast<u32>(taps))
          add(sums[i], lines[i].weight(tap), terms, anchors[i]);
      }
    };
    const int begin = lines[0].first;
    const int end = lines[rows - 1].first + taps;
    if (begin >= 0 && end <= args.height) {
      // A group's loads all come before its branches, or the compiler would move them into those.
      constexpr int batch = 4;
      PIXFUSE_NO_UNROLL
      for (int y = begin; y < end; y += batch) {
        Terms terms[batch];
        PIXFUSE_UNROLL
        for (int k = 0; k < batch; ++k) terms[k] = terms_at(lesser(y + k, end - 1));
        PIXFUSE_UNROLL
        for (int k = 0; k < batch; ++k) add_row(y + k, terms[k]);
      }
    } else {
      PIXFUSE_NO_UNROLL
      for (int y = begin; y < end; ++y) add_row(y, bordered(y));
    }
    PIXFUSE_UNROLL
    for (int i = 0; i < rows; ++i) {
      Terms terms;
      add_anchors(sums[i], anchors[i]);
      How::column_terms(sums[i], slots, Spec::weight_slot, args.scaling, terms.slot);
      use(i, terms);
    }
  }

  /// Sums across, and stores column `x` of `Count` rows from `top` on. at(i, column) gives the
  /// terms of row `top + i` at a source column.
  template <int Count, class At>
  static PIXFUSE_INLINE void sum_across(const Arguments& args, int x, int top, const At& at) {
    const AxisLine line(args, 1, x);
    Terms anchors[Count] = {};
    typename How::Sum sums[Count][slots] = {};
    PIXFUSE_UNROLL
    for (int i = 0; i < Count; ++i) {
      if constexpr (Spec::has_anchors) anchors[i] = anchors_of(at(i, line.first + line.anchor()));
    }
    PIXFUSE_UNROLL_BY(4)
    for (int tap = 0; tap < args.filter.resample.taps[1]; ++tap) {
      const int weight = line.weight(tap);
      PIXFUSE_UNROLL
      for (int i = 0; i < Count; ++i) add(sums[i], weight, at(i, line.first + tap), anchors[i]);
    }
    PIXFUSE_UNROLL
    for (int i = 0; i < Count; ++i) {
      Pixel<typename Spec::Result> result;
      add_anchors(sums[i], anchors[i]);
      How::template samples<typename Spec::Result::Sample>(sums[i], slots, Spec::weight_slot,
                                                           args.scaling, result.slot);
      if (top + i < args.result_height) store_pixel<Spec>(args, result, x, top + i);
    }
  }

  /// Row `y` of the terms in scratch memory. It also has a column -1, for a constant border.
  static PIXFUSE_INLINE Terms* row_of(const Arguments& args, int y) {
    return reinterpret_cast<Terms*>(args.scratch) + i64{y} * (args.width + 1) + 1;
  }

  static PIXFUSE_INLINE Terms anchors_of(Terms terms) {
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) terms.slot[s] = How::anchor(terms.slot[s]);
    return terms;
  }

  static PIXFUSE_INLINE void add(typename How::Sum* sums, int weight, const Terms terms,
                                 const Terms& anchors) {
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s)
      sums[s] = How::add(sums[s], math::from_bits<T>(weight), terms.slot[s], anchors.slot[s]);
  }

  static PIXFUSE_INLINE void add_anchors(typename How::Sum* sums, const Terms& anchors) {
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) sums[s] = How::total(sums[s], anchors.slot[s]);
  }
};

template <class Spec>
PIXFUSE_INLINE void resample(const Arguments& args) {
  using Terms = typename Resampler<Spec>::Terms;
  const int left =
      static_cast<int>(block_index(args) % args.tiles_across) * args.filter.resample.span;
  const int top = static_cast<int>(block_index(args) / args.tiles_across) * Spec::rows;
  const int right = lesser(left + args.filter.resample.span, args.result_width);
  const int first = AxisLine(args, 1, left).first;
  const auto terms = [&](int i, int column) -> Terms& {
    return reinterpret_cast<Terms*>(shared_memory())[i * Spec::threads + (column - first)];
  };
  const int column = first + thread_index();
  if (column < AxisLine(args, 1, right - 1).first + args.filter.resample.taps[1]) {
    Resampler<Spec>::sum_down(args, math::border_index(column, args.width, args.border), top,
                              [&](int i, const Terms& sums) { terms(i, column) = sums; });
  }
  __syncthreads();
  if constexpr (Spec::shrinks) {
    // The block has too few columns of results to keep its threads busy, so each takes one pixel.
    for (int item = thread_index(); item < (right - left) * Spec::rows; item += Spec::threads) {
      const int row = item / (right - left);
      Resampler<Spec>::template sum_across<1>(args, left + item % (right - left), top + row,
                                              [&](int /*i*/, int x) { return terms(row, x); });
    }
  } else {
    for (int x = left + thread_index(); x < right; x += Spec::threads)
      Resampler<Spec>::template sum_across<Spec::rows>(args, x, top, terms);
  }
}

template <class Spec>
PIXFUSE_INLINE void resample_down(const Arguments& args) {
  const int x =
      static_cast<int>(block_index(args) % args.tiles_across) * Spec::threads + thread_index() - 1;
  const int top = static_cast<int>(block_index(args) / args.tiles_across) * Spec::rows;
  if (x >= args.width) return;
  Resampler<Spec>::sum_down(args, x, top, [&](int i, const auto& terms) {
    if (top + i < args.result_height) Resampler<Spec>::row_of(args, top + i)[x] = terms;
  });
}

template <class Spec>
PIXFUSE_INLINE void resample_across(const Arguments& args) {
  const i64 item = grid_index(args);
  const int x = static_cast<int>(item % args.result_width);
  if (item / args.result_width >= args.result_height) return;
  const int y = static_cast<int>(item / args.result_width);
  const auto* const row = Resampler<Spec>::row_of(args, y);
  const int first = AxisLine(args, 1, x).first;
  if (first >= 0 && first + args.filter.resample.taps[1] <= args.width) {
    Resampler<Spec>::template sum_across<1>(args, x, y,
                                            [&](int /*i*/, int column) { return row[column]; });
  } else {
    Resampler<Spec>::template sum_across<1>(args, x, y, [&](int /*i*/, int column) {
      return row[math::border_index(column, args.width, args.border)];
    });
  }
}

}  // namespace pixfuse::kernels
