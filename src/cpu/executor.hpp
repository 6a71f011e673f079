#pragma once

#include <span>
#include <string>

#include <pixfuse/view.hpp>

#include "plan/plan.hpp"

namespace pixfuse::detail::cpu {

/// Runs stages on checked views in host memory, which may overlap. `threads` is a ceiling, and 0
/// is one a core. Returns how many the job was large enough to use.
int run(std::span<const Stage> stages, const View& input, const View& output, int threads,
        const NamedViews& named = {});

/// How a stage is run, for `explain`.
std::string describe(const Stage& stage);

/// Such as "cpu (AVX2, 8 threads)".
std::string device_name(int threads);

}  // namespace pixfuse::detail::cpu
