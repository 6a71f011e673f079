#pragma once

// The two passes of a resize that matches Pillow's, each of which weighs bytes along one axis, in a
// stage of its own.

#include "backend/cuda/resample/pillow_sums.cuh"

namespace pixfuse::kernels {

/// Loads the four work pixels from column `x` on, in each of some rows. Columns past the edges are
/// taken from the edges, since they have no weight.
template <class Spec>
PIXFUSE_INLINE void load_four_taps(const Arguments& args, int x, const int* rows,
                                   Run<typename Spec::Work, 4>* runs) {
  using Source = typename Spec::Source;
  constexpr int slots = Spec::Work::slots;
  if constexpr (Spec::Load::is_identity && Source::dense && !Source::mirrored &&
                Source::planes == 1) {
    // The words are aligned, so they start up to three bytes early, and end up to four late.
    if (x >= ceil_div(3, slots) && x + 4 + ceil_div(4, slots) <= args.width) {
      PIXFUSE_UNROLL
      for (int i = 0; i < Spec::rows; ++i) {
        const u8* const first = Source::address(args.source, 0, x, rows[i]);
        const auto skip = static_cast<u32>(reinterpret_cast<u64>(first) % 4);
        const auto* const words = reinterpret_cast<const u32*>(first - skip);
        PIXFUSE_UNROLL
        for (int w = 0; w < slots; ++w)
          runs[i].word[0][w] = __funnelshift_r(__ldg(words + w), __ldg(words + w + 1), 8 * skip);
      }
      return;
    }
  }
  PIXFUSE_UNROLL
  for (int i = 0; i < Spec::rows; ++i) {
    runs[i] = Run<typename Spec::Work, 4>::of([&](int p) {
      return load_pixel<Spec>(args, lesser(greater(x + p, 0), args.width - 1), rows[i]);
    });
  }
}

/// A group of `span` lanes makes one column of `Spec::rows` rows. Its lanes take four taps each in
/// turn, so that a warp's loads stay close together however far the picture shrinks.
template <class Spec>
PIXFUSE_INLINE void pillow_across(const Arguments& __restrict__ args) {
  constexpr int slots = Spec::Work::slots;
  const int group = args.filter.resample.span;
  const int place =
      static_cast<int>(block_index(args) % args.tiles_across) * Spec::threads + thread_index();
  const int x = place >> (__ffs(group) - 1);
  const int member = place & (group - 1);
  const int top = static_cast<int>(block_index(args) / args.tiles_across) * Spec::rows;
  const int source_top = AxisLine(args, 0, top).first;
  int rows[Spec::rows];
  PIXFUSE_UNROLL
  for (int i = 0; i < Spec::rows; ++i)
    rows[i] = source_top + lesser(i, args.result_height - 1 - top);

  const AxisLine line(args, 1, lesser(x, args.result_width - 1));
  const int taps = x < args.result_width ? args.filter.resample.taps[1] : 0;
  PillowSum sums[Spec::rows][slots];
  PIXFUSE_NO_UNROLL
  for (int tap = 4 * member; tap < taps; tap += 4 * group) {
    Run<typename Spec::Work, 4> runs[Spec::rows];
    load_four_taps<Spec>(args, line.first + tap, rows, runs);
    const PillowWeights weights(line, tap, taps);
    PIXFUSE_UNROLL
    for (int i = 0; i < Spec::rows * slots; ++i)
      weights.add(gather_slot<slots>(runs[i / slots].word[0], i % slots),
                  sums[i / slots][i % slots]);
  }

  int totals[Spec::rows][slots];
  PIXFUSE_UNROLL
  for (int i = 0; i < Spec::rows * slots; ++i)
    totals[i / slots][i % slots] = sums[i / slots][i % slots].total();
  PIXFUSE_NO_UNROLL
  for (int distance = group / 2; distance > 0; distance /= 2) {
    PIXFUSE_UNROLL
    for (int i = 0; i < Spec::rows * slots; ++i) {
      int& total = totals[i / slots][i % slots];
      total += __shfl_down_sync(all_lanes, total, distance);
    }
  }
  if (member != 0 || x >= args.result_width) return;
  PIXFUSE_UNROLL
  for (int i = 0; i < Spec::rows; ++i) {
    Pixel<typename Spec::Result> result;
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s)
      result.slot[s] = math::saturate<u8>(PillowSum::level_of(totals[i][s] + PillowSum::half));
    if (top + i < args.result_height) store_pixel<Spec>(args, result, x, top + i);
  }
}

/// A warp makes a stretch of one row, and each of its lanes a run of pixels.
template <class Spec>
PIXFUSE_INLINE void pillow_down(const Arguments& __restrict__ args) {
  using Work = typename Spec::Work;
  constexpr int length = Spec::length;
  constexpr int stretch = length * warp_lanes;
  const int left = static_cast<int>(block_index(args) % args.tiles_across) * stretch;
  const int y =
      static_cast<int>(block_index(args) / args.tiles_across) * (Spec::threads / warp_lanes) +
      warp_index();
  if (y >= args.result_height) return;

  const AxisLine line(args, 0, y);
  const int taps = args.filter.resample.taps[0];
  PillowSum sums[length * Work::slots];
  PIXFUSE_NO_UNROLL
  for (int tap = 0; tap < taps; tap += 4) {
    RunLoad<typename Spec::Source, length> loads[4];
    PIXFUSE_UNROLL
    for (int k = 0; k < 4; ++k) {
      const int row = lesser(greater(line.first + lesser(tap + k, taps - 1), 0), args.height - 1);
      loads[k].start_within(args, left + length * lane_index(), row, args.width);
    }
    const PillowWeights weights(line, tap, taps);
    Run<Work, length> runs[4];
    PIXFUSE_UNROLL
    for (int k = 0; k < 4; ++k)
      runs[k] = transform<typename Spec::Load, Work>(args, loads[k].finish());
    PIXFUSE_UNROLL
    for (int pair = 0; pair < length / 2 * Work::slots; ++pair) {
      // Two samples of each of two rows go into one word, and then one sample of all four.
      const u32 halves = pair % 2 == 0 ? 0x5140 : 0x7362;
      const u32 early = __byte_perm(runs[0].word[0][pair / 2], runs[1].word[0][pair / 2], halves);
      const u32 late = __byte_perm(runs[2].word[0][pair / 2], runs[3].word[0][pair / 2], halves);
      weights.add(__byte_perm(early, late, 0x5410), sums[2 * pair]);
      weights.add(__byte_perm(early, late, 0x7632), sums[2 * pair + 1]);
    }
  }
  const RowStore<Spec> store(args, left, lesser(stretch, args.result_width - left), lane_index());
  store(Run<typename Spec::Result, length>::of_samples(
            [&](int i) { return PillowSum::level_of(sums[i].total() + PillowSum::half); }),
        y);
}

}  // namespace pixfuse::kernels
