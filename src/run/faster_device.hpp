#pragma once

#include <functional>

#include "run/bind.hpp"

namespace pixfuse::detail {

/// The ways to do one run on host memory.
struct Contenders {
  std::function<void()> on_cpu;
  /// Whether the GPU could run it at once, with nothing to start or compile. It may throw.
  std::function<bool()> gpu_is_ready;
  std::function<void()> on_gpu;
};

/// Runs on the device that has been faster for such runs in this process, and times it. Whatever
/// the CPU can run still runs if the GPU has no room.
void run_on_faster_device(const Binding& binding, const RunOptions& options,
                          const Contenders& contenders);

}  // namespace pixfuse::detail
