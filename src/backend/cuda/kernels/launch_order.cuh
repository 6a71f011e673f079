#pragma once

// When a block starts its work.

#include "backend/cuda/kernels/machine.cuh"

namespace pixfuse::kernels {

/// From Hopper on, a launch's blocks are placed while the stream's last kernel is still ending.
/// Every thread calls this before it touches global memory, and so waits for all of that kernel.
PIXFUSE_INLINE void follow_last_launch() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  // The exit is never taken. It keeps loads of read-only data, which no clobber holds back, below
  // the wait.
  asm volatile(
      "{ .reg .pred never; griddepcontrol.wait; griddepcontrol.launch_dependents;"
      "setp.eq.u32 never, %0, 0xffffffff; @never exit; }" ::"r"(gridDim.z)
      : "memory");
#endif
}

/// Blocks that start together would all wait for their loads, and then all compute. So from Hopper
/// on, each of a multiprocessor's first blocks lets those before it load their `bytes` first.
PIXFUSE_INLINE void stagger_first_blocks([[maybe_unused]] const Arguments& args,
                                         [[maybe_unused]] u32 bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  constexpr u32 bytes_in_cycle = 13;  // A multiprocessor's share of the memory's speed.
  if (blockIdx.x >= args.staggered_blocks || blockIdx.y > 0) return;
  const u32 cycles = blockIdx.x / args.multiprocessors * (bytes / bytes_in_cycle);
  for (const u32 start = clock(); static_cast<u32>(clock()) - start < cycles;) __nanosleep(64);
#endif
}

}  // namespace pixfuse::kernels
