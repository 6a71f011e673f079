#pragma once

// Runs a pixel program on every pixel. A warp owns one tile of `Stretches`, which is part of a row,
// and a lane owns a run in each of its stretches.
//
// A warp reads all of its pixels before it writes any, so a map can run in place. (An unaligned
// load also reads a few of a neighbour's bytes, and discards them.)

#include "backend/cuda/kernels/store.cuh"
#include "backend/cuda/kernels/stretches.cuh"

namespace pixfuse::kernels {

template <class Spec>
PIXFUSE_INLINE void map(const Arguments& args) {
  constexpr int stretch = Stretches<Spec>::pixels;
  const u32 tile = block_index(args) * (Spec::threads / warp_lanes) + warp_index();
  const int y = static_cast<int>(tile / args.tiles_across);
  const int left = static_cast<int>(tile % args.tiles_across) * Spec::rounds * stretch;
  if (y >= args.height) return;

  Stretches<Spec> stretches(args, left, y);
  PIXFUSE_UNROLL
  for (int round = 0; round < Spec::rounds; ++round) {
    const int x = left + round * stretch;
    if (x >= args.width) return;
    const RowStore<Spec> store(args, x, lesser(stretch, args.width - x), lane_index());
    store(stretches.run(round), y);
  }
}

}  // namespace pixfuse::kernels
