#pragma once

// Padding, halving and nearest-neighbour resizing, which make each row of the result from one or
// two source rows and need no tile. A warp owns a stretch of `Spec::rows` rows of the result, and a
// lane owns a run in each of them.

#include "backend/cuda/kernels/opacity.cuh"
#include "backend/cuda/kernels/store.cuh"

namespace pixfuse::kernels {

/// Makes and stores this lane's runs. make(x, row_of, runs) must set runs[i] to the run that starts
/// at column `x` of row row_of(i). Both are clamped to lie inside the result.
template <class Spec, class Make>
PIXFUSE_INLINE void make_stretches(const Arguments& args, const Make& make) {
  constexpr int span = warp_lanes * Spec::length;
  const u32 tile = block_index(args) * (blockDim.x / warp_lanes) + warp_index();
  const int left = static_cast<int>(tile % args.tiles_across) * span;
  const int top = static_cast<int>(tile / args.tiles_across) * Spec::rows;
  if (top >= args.result_height) return;
  const int x = lesser(left + lane_index() * Spec::length, args.result_width - 1);
  Run<typename Spec::Result, Spec::length> runs[Spec::rows];
  make(
      x, [&](int i) { return lesser(top + i, args.result_height - 1); }, runs);
  const RowStore<Spec> store(args, left, lesser(span, args.result_width - left), lane_index());
  PIXFUSE_UNROLL
  for (int i = 0; i < Spec::rows; ++i) {
    if (top + i < args.result_height) store(runs[i], top + i);
  }
}

/// Copies the source with a border around it. The scheduler declares the source unaligned, since
/// the padding shifts its runs.
template <class Spec>
PIXFUSE_INLINE void pad(const Arguments& args) {
  using Work = typename Spec::Work;
  using Load = RunLoad<typename Spec::Source, Spec::length>;
  using Runs = Run<Work, Spec::length>;
  make_stretches<Spec>(args, [&](int x, const auto& row_of, Runs* runs) {
    x -= args.filter.padding.left;
    const int top = row_of(0) - args.filter.padding.top;
    if (Load::can_start(x, args.width) && top >= 0 && top + Spec::rows <= args.height) {
      Load loads[Spec::rows];
      PIXFUSE_UNROLL
      for (int i = 0; i < Spec::rows; ++i) loads[i].start(args, x, top + i);
      PIXFUSE_UNROLL
      for (int i = 0; i < Spec::rows; ++i)
        runs[i] = transform<typename Spec::Load, Work>(args, loads[i].finish());
      return;
    }
    int columns[Spec::length];
    PIXFUSE_UNROLL
    for (int p = 0; p < Spec::length; ++p)
      columns[p] = math::border_index(x + p, args.width, args.border);
    PIXFUSE_UNROLL
    for (int i = 0; i < Spec::rows; ++i) {
      const int y = math::border_index(top + i, args.height, args.border);
      runs[i] = Runs::of([&](int p) {
        return load_pixel<Spec>(args, columns[p], y, fill_pixel<Work>(args.filter.padding.fill));
      });
    }
  });
}

/// Makes each result the rounded mean of 2×2 pixels. Samples must have 8 bits.
template <class Spec>
PIXFUSE_INLINE void halve(const Arguments& args) {
  using Work = typename Spec::Work;
  using Runs = Run<Work, Spec::length>;
  make_stretches<Spec>(args, [&](int x, const auto& row_of, Runs* runs) {
    RunLoad<typename Spec::Source, 2 * Spec::length> loads[2];
    PIXFUSE_UNROLL
    for (int i = 0; i < 2; ++i)
      loads[i].start_within(args, 2 * (x & -Spec::length), 2 * row_of(0) + i, args.width);
    const auto upper = transform<typename Spec::Load, Work>(args, loads[0].finish());
    const auto lower = transform<typename Spec::Load, Work>(args, loads[1].finish());
    u32 common = ~0U;
    PIXFUSE_UNROLL
    for (int w = 0; w < 2 * Runs::plane_words; ++w) common &= upper.word[0][w] & lower.word[0][w];
    watch_alpha<Spec>(args, common);
    runs[0] = Runs::of_samples([&](int i) {
      const int a = i + i / Work::slots * Work::slots;
      const int b = a + Work::slots;
      const auto pair = [&](const u32* row) {
        return __byte_perm(row[a / 4], row[b / 4], a % 4 | (4 + b % 4) << 4);
      };
      return weigh_bytes<false>(0x10001, pair(upper.word[0]),
                                weigh_bytes<false>(0x10001, pair(lower.word[0]), 2)) >>
             2;
    });
  });
}

/// Resizes by nearest neighbour. The two tables give each result's source row and source column.
template <class Spec>
PIXFUSE_INLINE void pick(const Arguments& args) {
  using Runs = Run<typename Spec::Work, Spec::length>;
  make_stretches<Spec>(args, [&](int x, const auto& row_of, Runs* runs) {
    int columns[Spec::length];
    PIXFUSE_UNROLL
    for (int p = 0; p < Spec::length; ++p)
      columns[p] = __ldg(args.tables[1] + lesser(x + p, args.result_width - 1));
    PIXFUSE_UNROLL
    for (int i = 0; i < Spec::rows; ++i) {
      const int y = __ldg(args.tables[0] + row_of(i));
      runs[i] = Runs::of([&](int p) {
        return transform<typename Spec::Load, typename Spec::Work>(
            args, read_pixel<typename Spec::Source>(args, columns[p], y));
      });
    }
  });
}

}  // namespace pixfuse::kernels
