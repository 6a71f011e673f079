#pragma once

#include <optional>
#include <vector>

#include "ir/program.hpp"

namespace pixfuse::detail {

struct WholeRange {
  double least;
  double most;
};

/// For each float of a program, its range, if it is sure to be a whole number below 2^24 that isn't
/// -0.
std::vector<std::optional<WholeRange>> whole_ranges(const Program& program);

}  // namespace pixfuse::detail
