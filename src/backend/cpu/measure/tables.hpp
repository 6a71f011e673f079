#pragma once

#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

/// Runs a stage that tabulates. Returns how many threads had work.
int tabulate(const BoundStage& bound, int threads);

}  // namespace pixfuse::detail::cpu
