#pragma once

#include <string>

#include <pixfuse/view.hpp>

#include "ir/plan.hpp"

namespace pixfuse::detail::cpu {

/// Runs a plan on checked views in host memory, which may overlap. `threads` is a ceiling, and 0
/// is one a core. Returns how many the job was large enough to use.
int run(const Plan& plan, Views views, int threads);

/// Between views of one size and format, which don't overlap.
void copy(const View& from, const View& to, int threads);

/// Gives each stage the lookups that need no picture but the steps' own tables.
void add_lookups(Plan& plan);

/// How a stage is run, for `explain`.
std::string describe(const Stage& stage);

/// Such as "cpu (AVX2, 8 threads)".
std::string device_name(int threads);

}  // namespace pixfuse::detail::cpu
