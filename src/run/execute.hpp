#pragma once

#include <pixfuse/pipeline.hpp>

#include "backend/cuda/runtime/graphics.hpp"
#include "run/bind.hpp"

namespace pixfuse::detail {

void check_device(Device device);

/// Throws unless the CPU can reach the caller's views.
void check_cpu_can_reach(const Binding& binding);

/// Returns the GPU that the options or the views' memory tie the run to, or nothing if the CPU may
/// run it.
std::optional<int> gpu_for(const Binding& binding, const RunOptions& options);

/// Chooses a back end, and runs the plan. A `texture` must be on the GPU that `gpu_for` returns.
void execute(const Binding& binding, const RunOptions& options,
             const std::optional<cuda::TextureTarget>& texture = {});

/// Loads the kernels and tables that `execute` would need, if the run must be on a GPU. `holder` is
/// the GPU that holds the views, if that is known.
void prepare(const Binding& binding, const RunOptions& options, std::optional<int> holder,
             const std::optional<cuda::TextureTarget>& texture = {});

/// Returns the GPU that holds the input given to `Pipeline::prepare`, or nothing if that input
/// isn't allocated device memory.
std::optional<int> holder_of(const Pipeline& pipeline, const View& input, const Binding& binding);

}  // namespace pixfuse::detail
