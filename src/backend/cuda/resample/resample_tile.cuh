#pragma once

// Weighted sums down and then across, for any sample type, where neither axis has more than
// `Spec::taps` taps. A block makes a tile. Each warp sums a row of it down into shared memory, and
// each thread then sums across for one column, so both keep their weights in registers.

#include "backend/cuda/resample/resample.cuh"

namespace pixfuse::kernels {

template <class Spec>
class TileResampler {
  using Sums = Resampler<Spec>;
  using How = typename Sums::How;
  using Terms = typename Sums::Terms;
  static constexpr int slots = Sums::slots;
  static constexpr int taps = Spec::taps;

  // One result's weights along an axis. Taps past its last repeat that, with a weight of 0.
  struct Weights {
    PIXFUSE_INLINE Weights(const Arguments& args, int axis, int result) {
      const AxisLine line(args, axis, result);
      anchor = line.anchor();
      PIXFUSE_UNROLL
      for (int k = 0; k < taps; ++k) {
        const int tap = lesser(k, args.filter.resample.taps[axis] - 1);
        places[k] = line.first + tap;
        values[k] = tap == k ? line.weight(tap) : 0;
      }
    }

    PIXFUSE_INLINE void sum(const Terms (&terms)[taps], typename How::Sum* sums) const {
      Terms anchors = {};
      if constexpr (Spec::has_anchors) {
        anchors = terms[0];
        PIXFUSE_UNROLL
        for (int k = 1; k < taps; ++k) {
          PIXFUSE_UNROLL
          for (int s = 0; s < slots; ++s)
            anchors.slot[s] = select(k == anchor, terms[k].slot[s], anchors.slot[s]);
        }
        anchors = Sums::anchors_of(anchors);
      }
      PIXFUSE_UNROLL
      for (int k = 0; k < taps; ++k) Sums::add(sums, values[k], terms[k], anchors);
      Sums::add_anchors(sums, anchors);
    }

    int anchor;
    int places[taps];
    int values[taps];
  };

 public:
  PIXFUSE_INLINE explicit TileResampler(const Arguments& args)
      : args_(args),
        left_(static_cast<int>(block_index(args) % args.tiles_across) * args.filter.resample.span),
        top_(static_cast<int>(block_index(args) / args.tiles_across) * args.filter.resample.rows),
        right_(lesser(left_ + args.filter.resample.span, args.result_width)),
        rows_(lesser(args.filter.resample.rows, args.result_height - top_)),
        first_(AxisLine(args, 1, left_).first),
        columns_(AxisLine(args, 1, right_ - 1).first + args.filter.resample.taps[1] - first_) {}

  PIXFUSE_INLINE void sum_down() const {
    PIXFUSE_NO_UNROLL
    for (int row = warp_index(); row < rows_; row += Spec::threads / warp_lanes) {
      Weights weights(args_, 0, top_ + row);
      const bool is_inside = first_ >= 0 && first_ + columns_ <= args_.width &&
                             weights.places[0] >= 0 && weights.places[taps - 1] < args_.height;
      if (is_inside) {
        sum_row<taps * slots <= 6    ? 4
                : taps * slots <= 16 ? 2
                                     : 1>(
            row, weights,
            [&](int x, int y) {
              return transform<typename Spec::Load, typename Spec::Work>(
                  args_, read_pixel<typename Spec::Source>(args_, x, y));
            },
            [](int x) { return x; });
        continue;
      }
      PIXFUSE_UNROLL
      for (int& y : weights.places) y = math::border_index(y, args_.height, args_.border);
      sum_row<1>(
          row, weights, [&](int x, int y) { return load_pixel<Spec>(args_, x, y); },
          [&](int x) { return math::border_index(x, args_.width, args_.border); });
    }
  }

  PIXFUSE_INLINE void sum_across() const {
    // The span is a power of two.
    const int span = args_.filter.resample.span;
    const int x = left_ + (thread_index() & (span - 1));
    if (x >= right_) return;
    const int shift = __ffs(span) - 1;
    const Weights weights(args_, 1, x);
    PIXFUSE_UNROLL_BY(2)
    for (int row = thread_index() >> shift; row < rows_; row += Spec::threads >> shift) {
      Terms terms[taps];
      PIXFUSE_UNROLL
      for (int k = 0; k < taps; ++k) terms[k] = terms_of(row)[weights.places[k] - first_];
      typename How::Sum sums[slots] = {};
      weights.sum(terms, sums);
      Pixel<typename Spec::Result> result;
      How::template samples<typename Spec::Result::Sample>(sums, slots, Spec::weight_slot,
                                                           scaling(), result.slot);
      store_pixel<Spec>(args_, result, x, top_ + row);
    }
  }

 private:
  [[nodiscard]] PIXFUSE_INLINE math::Scaling scaling() const {
    return {Spec::down_bits, Spec::fraction_bits, Spec::last_bits, args_.scaling.real_offset,
            args_.scaling.offset};
  }

  [[nodiscard]] PIXFUSE_INLINE Terms* terms_of(int row) const {
    return reinterpret_cast<Terms*>(shared_memory()) + row * columns_;
  }

  // A lane loads the taps of `Batch` columns before it sums any. shown(x) is the column to load.
  template <int Batch, class Load, class Shown>
  PIXFUSE_INLINE void sum_row(int row, const Weights& weights, const Load& load,
                              const Shown& shown) const {
    PIXFUSE_NO_UNROLL
    for (int first = lane_index(); first < columns_; first += Batch * warp_lanes) {
      Terms terms[Batch][taps];
      PIXFUSE_UNROLL
      for (int i = 0; i < Batch; ++i) {
        const int x = shown(first_ + lesser(first + i * warp_lanes, columns_ - 1));
        PIXFUSE_UNROLL
        for (int k = 0; k < taps; ++k)
          How::terms(load(x, weights.places[k]).slot, slots, Spec::weight_slot, terms[i][k].slot);
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < Batch; ++i) {
        typename How::Sum sums[slots] = {};
        weights.sum(terms[i], sums);
        Terms made;
        How::column_terms(sums, slots, Spec::weight_slot, scaling(), made.slot);
        terms_of(row)[first + i * warp_lanes] = made;
        if (first + (i + 1) * warp_lanes >= columns_) break;
      }
    }
  }

  const Arguments& args_;
  int left_;
  int top_;
  int right_;
  int rows_;
  int first_;  // The first source column, and how many there are.
  int columns_;
};

template <class Spec>
PIXFUSE_INLINE void resample_tile(const Arguments& args) {
  const TileResampler<Spec> tile(args);
  tile.sum_down();
  __syncthreads();
  tile.sum_across();
}

}  // namespace pixfuse::kernels
