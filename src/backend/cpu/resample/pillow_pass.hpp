#pragma once

#include "backend/cpu/strip.hpp"
#include "ir/filters.hpp"

namespace pixfuse::detail::cpu {

/// Whether `run_pillow_pass` can make a strip. A pass down must keep all of its input's columns.
bool is_pillow_pass(const StripTask& task, const Resampling& resampling);
void run_pillow_pass(const StripTask& task, const Resampling& resampling);

}  // namespace pixfuse::detail::cpu
