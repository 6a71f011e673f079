#pragma once

#include <pixfuse/pipeline.hpp>

#include "backend/cuda/runtime/graphics.hpp"
#include "run/bind.hpp"

namespace pixfuse::detail {

void check_device(Device device);

/// Throws unless the CPU can reach the caller's views.
void check_cpu_can_reach(const Binding& binding);

/// The GPU that a run must be on, if any.
std::optional<int> gpu_for(const Binding& binding, const RunOptions& options);

/// Chooses a back end, and runs the plan. A `texture` is on the GPU that `gpu_for` gives.
void execute(const Binding& binding, const RunOptions& options,
             const std::optional<cuda::TextureTarget>& texture = {});

/// Readies that back end. `holder` is the GPU that holds the views, if that is known.
void prepare(const Binding& binding, const RunOptions& options, std::optional<int> holder,
             const std::optional<cuda::TextureTarget>& texture = {});

/// The GPU that holds an input that `Pipeline::prepare` was given, if it has been allocated.
std::optional<int> holder_of(const Pipeline& pipeline, const View& input, const Binding& binding);

}  // namespace pixfuse::detail
