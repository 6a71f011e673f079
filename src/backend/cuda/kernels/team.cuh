#pragma once

#include "backend/cuda/kernels/machine.cuh"

namespace pixfuse::kernels {

/// A block, as the team that `math::RowMaker` takes. Shared memory has a number for each member.
struct Block {
  static constexpr int members = table_members;

  static PIXFUSE_INLINE int member() { return thread_index(); }

  template <class Visit>
  static PIXFUSE_INLINE void for_each_value(i64 own, const Visit& visit) {
    i64* const values = reinterpret_cast<i64*>(shared_memory());
    __syncthreads();
    if (member() < members) values[member()] = own;
    __syncthreads();
    PIXFUSE_UNROLL_BY(4)
    for (int i = 0; i < members; ++i) visit(i, values[i]);
  }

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
