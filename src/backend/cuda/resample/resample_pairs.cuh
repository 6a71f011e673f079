#pragma once

// Narrow sums of a resize that has at most two taps along each axis, with nothing in shared memory.
// A warp makes `Spec::rows` rows of 32 columns, and a lane reads the 2×2 taps of each of its pixels
// as words.
//
// The source is interleaved and dense, and at least 2×2. No load program applies, and the border
// replicates. No weight is negative, and each line's sum to 2^14.

#include "backend/cuda/kernels/opacity.cuh"
#include "backend/cuda/kernels/pixel_store.cuh"
#include "backend/cuda/resample/resample.cuh"

namespace pixfuse::kernels {

/// A result's two taps along an axis. A tap past the picture's edge gives its weight to the other.
struct TapPair {
  PIXFUSE_INLINE TapPair(const Arguments& args, int axis, int result, int count) {
    const AxisLine line(args, axis, result);
    first = lesser(greater(line.first, 0), count - 2);
    const int rest = one - line.weight(0);
    second_weight = line.first < first ? 0 : line.first > first ? one : rest;
  }

  static constexpr int one = 1 << 14;
  int first;
  int second_weight;
};

template <class Spec>
class PairResampler {
  using Source = typename Spec::Source;
  static constexpr int slots = Source::slots;
  static constexpr int words = ceil_div(2 * slots, 4);

 public:
  static PIXFUSE_INLINE void run(const Arguments& args) {
    const u32 tile = block_index(args) * (Spec::threads / warp_lanes) + uniform_warp_index();
    const int left = static_cast<int>(tile % args.tiles_across) * warp_lanes;
    const int top = static_cast<int>(tile / args.tiles_across) * Spec::rows;
    if (top >= args.result_height) return;
    // Each lane finds one row's taps, for the whole warp.
    const TapPair down(args, 0, lesser(top + lane_index() % Spec::rows, args.result_height - 1),
                       args.height);
    const TapPair across(args, 1, lesser(left + lane_index(), args.result_width - 1), args.width);
    const PairResampler resampler(args, left, top, down, across);

    // The words that hold a pair of taps may reach three bytes past it.
    constexpr int margin = ceil_div(3, slots);
    const int least = __shfl_sync(all_lanes, across.first, 0);
    const int most = __shfl_sync(all_lanes, across.first, warp_lanes - 1);
    if ((Source::alignment == 16 || least >= margin) && most + 2 + margin <= args.width) {
      resampler.read_as_words();
    } else {
      resampler.make([&](int y, u32* taps) {
        const u8* const bytes = Source::address(args.source, 0, across.first, y);
        PIXFUSE_UNROLL
        for (int i = 0; i < 2 * slots; ++i) taps[i / 4] |= u32{bytes[i]} << 8 * (i % 4);
      });
    }
  }

 private:
  PIXFUSE_INLINE PairResampler(const Arguments& args, int left, int top, TapPair down,
                               TapPair across)
      : args_(args), left_(left), top_(top), down_(down), across_(across) {}

  PIXFUSE_INLINE void read_as_words() const {
    const u8* const column = Source::address(args_.source, 0, across_.first, 0);
    // In aligned rows, a lane's taps always start at the same byte of a word.
    const u32 skip = slots == 4 ? 0 : reinterpret_cast<u64>(column) % 4;
    const i64 stride = Source::plane(args_.source, 0).row_stride;
    make([&](int y, u32* taps) {
      if constexpr (Source::alignment == 16) {
        read_shifted<2 * slots>(Source::below(column - skip, y, stride), skip, taps);
      } else {
        read_shifted<Source, 2 * slots>(Source::below(column, y, stride), taps);
      }
    });
  }

  // read(y, taps) sets the bits of the lane's two taps in row `y`.
  template <class Read>
  PIXFUSE_INLINE void make(const Read& read) const {
    const PixelStore<Spec> store(args_, shared_memory(), left_, args_.result_width);
    const u32 own_weights = down_.second_weight * 0xffff + TapPair::one;
    u32 common = ~0U;
    PIXFUSE_NO_UNROLL
    for (int done = 0; done < lesser(Spec::rows, args_.result_height - top_);
         done += Spec::at_once) {
      u32 taps[Spec::at_once][2][words] = {};
      PIXFUSE_UNROLL
      for (int i = 0; i < Spec::at_once; ++i) {
        const int y = __shfl_sync(all_lanes, down_.first, done + i);
        read(y, taps[i][0]);
        read(y + 1, taps[i][1]);
      }
      u32 pixels[Spec::at_once];
      PIXFUSE_UNROLL
      for (int i = 0; i < Spec::at_once; ++i) {
        pixels[i] = weigh(taps[i][0], taps[i][1], __shfl_sync(all_lanes, own_weights, done + i));
        PIXFUSE_UNROLL
        for (int w = 0; w < words; ++w) common &= taps[i][0][w] & taps[i][1][w];
      }
      PIXFUSE_UNROLL
      for (int i = 0; i < Spec::at_once; ++i) {
        if (const int y = top_ + done + i; y < args_.result_height) store(pixels[i], y);
      }
    }
    watch_alpha<Spec>(args_, common);
  }

  // The sum across is scaled by 16, which puts the result in its top byte.
  PIXFUSE_INLINE u32 weigh(const u32* upper, const u32* lower, u32 weights) const {
    const auto term = [&](int i) -> u32 {
      const u32 bytes = __byte_perm(upper[i / 4], lower[i / 4], i % 4 < 2 ? 0x5140 : 0x7362);
      return (i % 2 == 0 ? weigh_bytes<false>(weights, bytes, 128)
                         : weigh_bytes<true>(weights, bytes, 128)) >>
             8;
    };
    const u32 second = opaque(16 * across_.second_weight);
    u32 sums[slots];
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s)
      sums[s] = term(s) * (16 * TapPair::one - second) + (term(slots + s) * second + (1 << 23));
    return top_bytes(sums);
  }

  const Arguments& args_;
  int left_;
  int top_;
  TapPair down_;
  TapPair across_;
};

template <class Spec>
PIXFUSE_INLINE void resample_pairs(const Arguments& args) {
  PairResampler<Spec>::run(args);
}

}  // namespace pixfuse::kernels
