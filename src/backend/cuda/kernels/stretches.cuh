#pragma once

// How the map and reduce skeletons read. A warp's tile is `Spec::rounds` stretches of one row; in
// each, a lane owns a run of `Spec::length` pixels. All of a tile's loads are in flight at once.

#include "backend/cuda/kernels/load.cuh"

namespace pixfuse::kernels {

template <class Spec>
class Stretches {
  using Source = typename Spec::Source;
  using Other = typename Spec::Other;
  using Work = typename Spec::Work;

 public:
  static constexpr int pixels = warp_lanes * Spec::length;  ///< In a stretch.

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

  /// The lane's work pixels in a stretch, once. Those past the row's end are arbitrary.
  PIXFUSE_INLINE Run<Work, Spec::length> run(int round) {
    if constexpr (Spec::has_other) {
      return Run<Work, Spec::length>::of(pixels_of(round));
    } else {
      return transform<typename Spec::Load, Work>(args_, source_[round].finish(),
                                                  x_ + round * pixels, y_);
    }
  }

  /// The same, not packed: a function that gives pixel `p`.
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
