#pragma once

#include <pixfuse/pipeline.hpp>

#include "api/operands.hpp"

namespace pixfuse::detail {

void check_device(Device device);

/// Chooses a back end, and runs the plan.
void execute(const Operands& operands, const RunOptions& options);

/// Readies that back end. `holder` is the GPU that holds the views, if that is known.
void prepare(const Operands& operands, const RunOptions& options, std::optional<int> holder);

}  // namespace pixfuse::detail
