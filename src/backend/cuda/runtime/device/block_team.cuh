#pragma once

#include "backend/cuda/runtime/device/primitives.cuh"
#include "math/table.hpp"

namespace pixfuse::kernels {

/// Sums and maxima over the first `Members` threads of a block. Every thread of the block must make
/// each call. They use 8 bytes of shared memory for each member, from `SharedOffset` on.
template <int Members, int SharedOffset = 0>
struct BlockTeam {
  static constexpr int members = Members;

  static PIXFUSE_INLINE int member() { return thread_index(); }

  /// Calls visit(member, value) with the value that each member has passed as `own`, in order.
  template <class Visit>
  static PIXFUSE_INLINE void for_each_value(i64 own, const Visit& visit) {
    i64* const values = reinterpret_cast<i64*>(all_shared_memory() + SharedOffset);
    __syncthreads();
    if (member() < members) values[member()] = own;
    __syncthreads();
    PIXFUSE_UNROLL_BY(4)
    for (int i = 0; i < members; ++i) visit(i, values[i]);
  }

  /// The sum of this lane's part and those of the lanes before it.
  static PIXFUSE_INLINE i64 sum_up_to_lane(i64 part) {
    PIXFUSE_UNROLL
    for (int distance = 1; distance < warp_lanes; distance *= 2)
      part = add_lane_below(part, distance);
    return part;
  }

  /// The sum of the parts of the members before this one, and the sum of all the parts.
  static PIXFUSE_INLINE math::PartSums sums(i64 part) {
    const i64 running = sum_up_to_lane(part);
    math::PartSums result{running - part, 0};
    for_each_warp(running, [&](int warp, i64 total) {
      result.before += warp < warp_index() ? total : 0;
      result.all += total;
    });
    return result;
  }

  static PIXFUSE_INLINE i64 highest(i64 own) {
    PIXFUSE_UNROLL
    for (int distance = 1; distance < warp_lanes; distance *= 2)
      own = greater(own, __shfl_up_sync(all_lanes, own, distance));
    i64 best = 0;
    for_each_warp(own,
                  [&](int warp, i64 value) { best = warp == 0 ? value : greater(best, value); });
    return best;
  }

 private:
  static_assert(Members % warp_lanes == 0);

  // Calls visit(warp, value) with the value of the last lane of each of the members' warps.
  template <class Visit>
  static PIXFUSE_INLINE void for_each_warp(i64 own, const Visit& visit) {
    i64* const values = reinterpret_cast<i64*>(all_shared_memory() + SharedOffset);
    __syncthreads();
    if (member() < members && lane_index() == warp_lanes - 1) values[warp_index()] = own;
    __syncthreads();
    PIXFUSE_UNROLL
    for (int warp = 0; warp < members / warp_lanes; ++warp) visit(warp, values[warp]);
  }
};

}  // namespace pixfuse::kernels
