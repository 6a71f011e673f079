#pragma once

// Where alpha weights colour, one kernel first filters the picture as if it were opaque, and
// watches the alpha that it loads. A second, the fallback, does the weighting if that was wrong.
// The first zeroed cell says whether it was, and the next counts the fallback's blocks, the last of
// which zeroes both again.

#include "backend/cuda/kernels/machine.cuh"

namespace pixfuse::kernels {

// The cell is read through the L1 cache, since a trip to memory would delay every block. A block
// that misses another multiprocessor's report only does needless work.

PIXFUSE_INLINE void report_translucent(const Arguments& args) {
  if (*args.reduce.cells == 0) *args.reduce.cells = 1;
}

/// Reports if the kernel watches alpha, and some isn't opaque. `common` has the bits that are set
/// in all of some words, each of which starts with an 8-bit pixel and holds whole pixels.
template <class Spec>
PIXFUSE_INLINE void watch_alpha(const Arguments& args, u32 common) {
  if constexpr (Spec::watched_slot >= 0) {
    if constexpr (Spec::Work::slots == 2) common &= common >> 16;
    if ((common >> 8 * Spec::watched_slot & 255) != 255) report_translucent(args);
  }
}

/// The whole block must call this, and all its threads get the same answer.
PIXFUSE_INLINE bool is_found_translucent(const Arguments& args) {
  return __syncthreads_or(thread_index() == 0 && *args.reduce.cells != 0 ? 1 : 0) != 0;
}

/// Each thread of a fallback's block that had work calls this at its end.
PIXFUSE_INLINE void end_fallback(const Arguments& args) {
  u64* const cells = args.reduce.cells;
  if (args.is_last_launch && thread_index() == 0 && atomicAdd(cells + 1, u64{1}) == gridDim.x - 1)
    cells[0] = cells[1] = 0;
}

}  // namespace pixfuse::kernels
