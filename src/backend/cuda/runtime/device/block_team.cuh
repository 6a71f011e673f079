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

  /// The sum of the parts of the members before this one, and the sum of all the parts.
  static PIXFUSE_INLINE math::PartSums sums(i64 part) {
    math::PartSums result{0, 0};
    for_each_value(part, [&](int owner, i64 value) {
      result.before += owner < member() ? value : 0;
      result.all += value;
    });
    return result;
  }

  static PIXFUSE_INLINE i64 highest(i64 best) {
    for_each_value(best, [&](int /*owner*/, i64 value) { best = greater(best, value); });
    return best;
  }
};

}  // namespace pixfuse::kernels
