#pragma once

#include <functional>

#include "run/bind.hpp"

namespace pixfuse::detail {

/// The two ways to carry out one run on host memory: on the CPU, and on a GPU.
struct Contenders {
  std::function<void()> on_cpu;
  /// Whether the GPU could start the run at once, with nothing to initialise or compile. May throw.
  std::function<bool()> gpu_is_ready;
  std::function<void()> on_gpu;
};

/// Runs on the device that has been faster for such runs in this process, and records the time. If
/// the GPU is out of memory, the CPU does the run.
void run_on_faster_device(const Binding& binding, const RunOptions& options,
                          const Contenders& contenders);

}  // namespace pixfuse::detail
