#pragma once

#include <vector>

#include "ir/values.hpp"

namespace pixfuse::detail {

/// The steps of geometry that one item went through.
struct Moves {
  Size input;
  std::vector<Move> list;
};

}  // namespace pixfuse::detail
