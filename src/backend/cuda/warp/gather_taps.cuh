#pragma once

// Makes one pixel of a warp, from taps that it reads straight from the source.

#include "backend/cuda/warp/interpolator.cuh"

namespace pixfuse::kernels {

template <class Spec>
class TapGatherer {
  using Source = typename Spec::Source;
  using Work = typename Spec::Work;
  using How = Interpolator<Spec>;
  static constexpr int taps = Spec::taps;
  // A row's taps are read as whole words if that takes fewer loads than reading each sample.
  static constexpr int row_bytes = taps * Source::element_bytes;
  static constexpr bool reads_words = Source::dense && !Source::mirrored && !Source::planar &&
                                      ceil_div(row_bytes, 4) + 1 < taps * Source::slots;
  static constexpr int margin = reads_words ? ceil_div(3, Source::element_bytes) : 0;

 public:
  static PIXFUSE_INLINE typename How::Tap pixel(const Arguments& args, const Spot spot) {
    const int left = spot.left<taps>();
    const int top = spot.top<taps>();
    typename How::Taps all;
    if (static_cast<u32>(left - margin) <
            static_cast<u32>(greater(args.width - taps - 2 * margin + 1, 0)) &&
        static_cast<u32>(top) < static_cast<u32>(greater(args.height - taps + 1, 0))) {
      PIXFUSE_UNROLL
      for (int row = 0; row < taps; ++row) read_row(args, left, top + row, all[row]);
    } else if (How::has_blank_border(args) &&
               (left <= -taps || top <= -taps || left >= args.width || top >= args.height)) {
      return How::blank(args);
    } else {
      int columns[taps];
      PIXFUSE_UNROLL
      for (int i = 0; i < taps; ++i)
        columns[i] = math::border_index(left + i, args.width, args.border);
      PIXFUSE_UNROLL
      for (int row = 0; row < taps; ++row) {
        const int shown = math::border_index(top + row, args.height, args.border);
        PIXFUSE_UNROLL
        for (int i = 0; i < taps; ++i)
          all[row][i] = How::tap_of(load_pixel<Spec>(args, columns[i], shown, How::fill(args)));
      }
    }
    return How::pixel(all, spot);
  }

 private:
  static PIXFUSE_INLINE void read_row(const Arguments& args, int x, int y, typename How::Tap* row) {
    Run<Source, 4> run = {};
    if constexpr (reads_words)
      read_shifted<Source, row_bytes>(Source::address(args.source, 0, x, y), run.word[0]);
    PIXFUSE_UNROLL
    for (int i = 0; i < taps; ++i) {
      if constexpr (reads_words && How::has_word_taps && Spec::Load::is_identity) {
        row[i] = run.bytes(i);
      } else {
        row[i] = How::tap_of(transform<typename Spec::Load, Work>(
            args, reads_words ? run.pixel(i) : read_pixel<Source>(args, x + i, y)));
      }
    }
  }
};

}  // namespace pixfuse::kernels
