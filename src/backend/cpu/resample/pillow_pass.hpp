#pragma once

#include "backend/cpu/strip.hpp"
#include "ir/filters.hpp"

namespace pixfuse::detail::cpu {

/// Makes a strip of a resize whose `own_pillow_pass` is not `none`.
void run_pillow_passes(const StripTask& task, const Resampling& resampling);

}  // namespace pixfuse::detail::cpu
