#pragma once

// Where alpha weights colour, one kernel first filters the picture as if it were opaque, and
// watches the alpha that it loads. A second, the fallback, does the weighting if that was wrong.
// The first zeroed cell says whether it was, and the next counts the fallback's blocks, the last of
// which zeroes both again.

#include "backend/cuda/kernels/machine.cuh"

namespace pixfuse::kernels {

PIXFUSE_INLINE void report_translucent(const Arguments& args) {
  *static_cast<volatile u64*>(args.reduce.cells) = 1;
}

/// The whole block must call this, and all its threads get the same answer.
PIXFUSE_INLINE bool is_found_translucent(const Arguments& args) {
  const bool is_found = thread_index() == 0 && *static_cast<volatile u64*>(args.reduce.cells) != 0;
  return __syncthreads_or(is_found ? 1 : 0) != 0;
}

/// Each thread of a fallback's block that had work calls this at its end.
PIXFUSE_INLINE void end_fallback(const Arguments& args) {
  u64* const cells = args.reduce.cells;
  if (args.is_last_launch && thread_index() == 0 && atomicAdd(cells + 1, u64{1}) == gridDim.x - 1)
    cells[0] = cells[1] = 0;
}

}  // namespace pixfuse::kernels
