#pragma once

#include <span>
#include <string_view>

#include "ops/operator.hpp"

namespace pixfuse::detail {

/// In alphabetical order.
std::span<const Operator> all_operators();

/// Throws, suggesting the nearest name, if there is none.
const Operator& find_operator(std::string_view name);

}  // namespace pixfuse::detail
