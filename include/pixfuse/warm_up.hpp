#pragma once

#include <future>
#include <optional>
#include <utility>

#include <pixfuse/pipeline.hpp>

namespace pixfuse {

/// Starts a GPU and compiles the pipeline's kernels in the background, by calling
/// `Pipeline::prepare` on another thread. It uses the GPU that `options` names, or else the first.
/// Meanwhile, runs on host memory with the automatic device use the CPU; afterwards they use
/// whichever device is faster.
///
/// Keep the future: its destructor waits for the work, and its `get` throws if the GPU can't be
/// used.
[[nodiscard]] inline std::future<void> warm_up(const Pipeline& pipeline, const View& input,
                                               const std::optional<View>& output = {},
                                               RunOptions options = {}) {
  if (options.device.kind == Device::Kind::automatic && input.memory != Memory::cuda)
    options.device = cuda();
  return std::async(std::launch::async, &Pipeline::prepare, pipeline, input, output,
                    std::move(options));
}

}  // namespace pixfuse
