#pragma once

#include <string>

#include "ir/binding.hpp"

namespace pixfuse::detail::cpu {

/// Runs a binding whose views are checked host memory. They may overlap. It makes the rows of the
/// result that the result's view holds, and the input's view need hold only what those rows depend
/// on. `threads` is a ceiling, and 0 is one for each core. Returns how many threads had work.
int run(Binding binding, int threads);

/// Copies between views of one size and format, which don't overlap.
void copy(const View& from, const View& to, int threads);

/// How a stage is run, for `explain`.
std::string describe(const BoundStage& bound);

/// Such as "cpu (AVX2, 8 threads)".
std::string device_name(int threads);

}  // namespace pixfuse::detail::cpu
