#pragma once

// How `map`, `reduce` and `histogram` read their pixels. A warp's tile is `Spec::rounds`
// consecutive stretches of one row. In each stretch, a lane owns a run of `Spec::length` pixels.
// All of a tile's loads are in flight at once.

#include "backend/cuda/kernels/load.cuh"

namespace pixfuse::kernels {

template <class Spec>
class Stretches {
  using Source = typename Spec::Source;
  using Other = typename Spec::Other;
  using Work = typename Spec::Work;

 public:
  static constexpr int pixels = warp_lanes * Spec::length;  ///< The pixels in one stretch.

  PIXFUSE_INLINE Stretches(const Arguments& args, int left, int y)
      : args_(args), x_(left + lane_index() * Spec::length), y_(y) {
    PIXFUSE_UNROLL
    for (int round = 0; round < Spec::rounds; ++round) {
      if constexpr (Spec::has_source)
        source_[round].start_within(args, x_ + round * pixels, y, args.width);
      if constexpr (Spec::has_other)
        other_[round].start_within(args, x_ + round * pixels, y, args.width);
    }
  }

  /// Returns the lane's run of work pixels in stretch `round`. Call this or `pixels_of` once for
  /// each stretch. Pixels past the row's end are arbitrary.
  PIXFUSE_INLINE Run<Work, Spec::length> run(int round) {
    if constexpr (Spec::has_other) {
      return Run<Work, Spec::length>::of(pixels_of(round));
    } else {
      return transform<typename Spec::Load, Work>(args_, source_[round].finish(),
                                                  x_ + round * pixels, y_);
    }
  }

  /// Returns a function that gives work pixel `p` of the lane's run in stretch `round`, unpacked.
  PIXFUSE_INLINE auto pixels_of(int round) {
    return [this, x = x_ + round * pixels, run = source_[round].finish(),
            other = other_[round].finish()](int p) {
      Pixel<Work> result;
      Spec::Load::apply(args_, x + p, y_, run.pixel(p).slot, run.bytes(p), result.slot,
                        other.pixel(p).slot);
      return result;
    };
  }

 private:
  const Arguments& args_;
  int x_;
  int y_;
  RunLoad<Source, Spec::length> source_[Spec::rounds];
  RunLoad<Other, Spec::length> other_[Spec::rounds];
};

}  // namespace pixfuse::kernels
