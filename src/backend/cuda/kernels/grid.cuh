#pragma once

// Divides work among a grid's threads or warps, for kernels that pass it through scratch memory.

#include "backend/cuda/kernels/machine.cuh"

namespace pixfuse::kernels {

template <class T>
PIXFUSE_INLINE T* scratch_at(const Arguments& args, i64 offset) {
  return reinterpret_cast<T*>(args.scratch + offset);
}

/// Calls visit(i) for this thread's share of the indices below `count`.
template <class Visit>
PIXFUSE_INLINE void for_each_index(const Arguments& args, i64 count, const Visit& visit) {
  for (i64 i = grid_index(args); i < count; i += i64{block_count(args)} * blockDim.x) visit(i);
}

/// The tile of a warp, in a grid that has `args.tiles_across` in each row.
struct GridTile {
  PIXFUSE_INLINE explicit GridTile(const Arguments& args) {
    const u32 tile = block_index(args) * (blockDim.x / warp_lanes) + warp_index();
    column = static_cast<int>(tile % args.tiles_across);
    row = static_cast<int>(tile / args.tiles_across);
  }

  int column;
  int row;
};

}  // namespace pixfuse::kernels
