#pragma once

#include "ir/plan.hpp"

namespace pixfuse::detail::cpu {

/// Runs a stage that tabulates.
void tabulate(const Stage& stage, const Views& views, int threads);

}  // namespace pixfuse::detail::cpu
