#pragma once

#include <optional>
#include <span>
#include <string>

#include <pixfuse/pipeline.hpp>

#include "plan/plan.hpp"

namespace pixfuse::detail::cuda {

struct Request {
  std::optional<int> gpu;  ///< By default, the one that holds the views.
  std::optional<void*> stream;
  bool waits;  ///< Whether the result must be complete on return.
  Timing* timing;
};

/// Runs stages on checked views, which may overlap. Those in host memory must be dense.
void run(std::span<const Stage> stages, const View& input, const View& output,
         const NamedViews& named, const Request& request);

/// Starts a GPU, and loads the kernels that `run` would. The views' memory needn't exist.
void prepare(std::span<const Stage> stages, const View& input, const View& output,
             const NamedViews& named, int gpu_index);

/// Waits for a stream's work, if the process has started CUDA.
void wait_for(void* stream);

/// How a stage is run, for `explain`. Needs no GPU.
std::string describe(const Stage& stage);

}  // namespace pixfuse::detail::cuda
