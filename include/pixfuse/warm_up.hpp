#pragma once

#include <future>
#include <optional>
#include <utility>

#include <pixfuse/pipeline.hpp>

namespace pixfuse {

/// Calls `Pipeline::prepare` on another thread, for the GPU that the options name or else the
/// first. Automatic runs on host memory use the CPU meanwhile, and then whichever device is faster.
/// Keep the future: its destructor waits, and its `get` throws if the GPU can't be used.
[[nodiscard]] inline std::future<void> warm_up(const Pipeline& pipeline, const View& input,
                                               const std::optional<View>& output = {},
                                               RunOptions options = {}) {
  if (options.device.kind == Device::Kind::automatic && input.memory != Memory::cuda)
    options.device = cuda();
  return std::async(std::launch::async, &Pipeline::prepare, pipeline, input, output,
                    std::move(options));
}

}  // namespace pixfuse
