#pragma once

// Controls when a block starts its work: after the stream's previous kernel, and in turn with the
// other blocks on its multiprocessor.

#include "backend/cuda/kernels/machine.cuh"

namespace pixfuse::kernels {

/// Waits until the stream's previous kernel has finished. From Hopper on, a launch's blocks are
/// placed while that kernel is still ending, so every thread must call this before it touches
/// global memory.
PIXFUSE_INLINE void follow_last_launch() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  // The exit is never taken. It stops the compiler from moving loads of read-only data above the
  // wait, which a memory clobber doesn't prevent.
  asm volatile(
      "{ .reg .pred never; griddepcontrol.wait; griddepcontrol.launch_dependents;"
      "setp.eq.u32 never, %0, 0xffffffff; @never exit; }" ::"r"(gridDim.z)
      : "memory");
#endif
}

/// From Hopper on, delays each of a multiprocessor's first blocks until those before it have had
/// time to load their `bytes`. One block then computes while another waits for memory; blocks that
/// start together would all wait, and then all compute.
PIXFUSE_INLINE void stagger_first_blocks([[maybe_unused]] const Arguments& args,
                                         [[maybe_unused]] u32 bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  constexpr u32 bytes_in_cycle = 13;  // One multiprocessor's share of memory bandwidth.
  if (blockIdx.x >= args.staggered_blocks || blockIdx.y > 0) return;
  const u32 cycles = blockIdx.x / args.multiprocessors * (bytes / bytes_in_cycle);
  for (const u32 start = clock(); static_cast<u32>(clock()) - start < cycles;) __nanosleep(64);
#endif
}

}  // namespace pixfuse::kernels
