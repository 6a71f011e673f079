#pragma once

#include "backend/cuda/runtime/device/primitives.cuh"

namespace pixfuse::kernels {

template <class T>
struct BlockSums {
  T before;  ///< The sum over the threads before this one.
  T all;
};

/// Sums a value over a block's threads, all of which must call this. `warp_sums` is shared memory
/// with room for one value for each warp.
template <class T>
PIXFUSE_INLINE BlockSums<T> scan_block(T own, T* warp_sums) {
  T up_to_own = own;
  PIXFUSE_UNROLL
  for (int distance = 1; distance < warp_lanes; distance *= 2)
    up_to_own = add_lane_below(up_to_own, distance);
  __syncthreads();
  if (lane_index() == warp_lanes - 1) warp_sums[warp_index()] = up_to_own;
  __syncthreads();
  BlockSums<T> sums{up_to_own - own, 0};
  for (int warp = 0; warp < static_cast<int>(blockDim.x) / warp_lanes; ++warp) {
    sums.before += warp < warp_index() ? warp_sums[warp] : 0;
    sums.all += warp_sums[warp];
  }
  return sums;
}

}  // namespace pixfuse::kernels
