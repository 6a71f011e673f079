#pragma once

#include <memory>
#include <vector>

#include "ir/binding.hpp"

namespace pixfuse::detail::cpu {

/// Fills in each stage's lookups for an item, by running their chains of instructions. The CPU and
/// CUDA back ends both use the result. Late lookups are left as zeros.
std::shared_ptr<const std::vector<std::vector<Lookup>>> make_lookups(const Plan& plan,
                                                                     const ItemValues& values);

Lookup make_lookup(const BoundStage& bound, int index);

}  // namespace pixfuse::detail::cpu
