#pragma once

#include <pixfuse/pipeline.hpp>

#include "plan/plan.hpp"

namespace pixfuse::detail {

void check_device(Device device);

/// Chooses a back end, and runs the plan on checked views.
void execute(const Plan& plan, const View& input, const View& output, const RunOptions& options);

}  // namespace pixfuse::detail
