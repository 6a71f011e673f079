#pragma once

// The map skeleton. A warp owns `Spec::rounds` stretches of one row; in each, a lane owns a run of
// `Spec::length` pixels. A warp reads all of its pixels before it writes any, so a map can run in
// place. (An unaligned load also reads a few of a neighbour's bytes, and discards them.)

#include "cuda/kernels/load.cuh"
#include "cuda/kernels/store.cuh"

namespace pixfuse::kernels {

template <class Spec>
PIXFUSE_INLINE void map(const Arguments& args) {
  using Load = RunLoad<typename Spec::Source, Spec::length>;
  constexpr int stretch = warp_lanes * Spec::length;
  const u32 tile = blockIdx.x * (Spec::threads / warp_lanes) + warp_index();
  const int y = static_cast<int>(tile / args.tiles_across);
  const int left = static_cast<int>(tile % args.tiles_across) * Spec::rounds * stretch;
  if (y >= args.height) return;

  Load loads[Spec::rounds];
  PIXFUSE_UNROLL
  for (int round = 0; round < Spec::rounds; ++round) {
    const int x = left + round * stretch + lane_index() * Spec::length;
    if (Load::can_start(x, args.width)) {
      loads[round].start(args, x, y);
    } else if (x < args.width) {
      loads[round].gather(
          args, [&](int p) { return lesser(x + p, args.width - 1); }, y);
    }
  }
  PIXFUSE_UNROLL
  for (int round = 0; round < Spec::rounds; ++round) {
    const int x = left + round * stretch;
    if (x >= args.width) return;
    const RowStore<Spec> store(args, x, lesser(stretch, args.width - x), lane_index());
    store(transform<typename Spec::Load, typename Spec::Work>(args, loads[round].finish()), y);
  }
}

}  // namespace pixfuse::kernels
