#pragma once

#include <span>
#include <string_view>

#include "ops/operator.hpp"

namespace pixfuse::detail {

/// Every operator, in alphabetical order.
std::span<const Operator> all_operators();

/// Returns the operator with this name. If there is none, it throws and suggests the nearest name.
const Operator& find_operator(std::string_view name);

}  // namespace pixfuse::detail
