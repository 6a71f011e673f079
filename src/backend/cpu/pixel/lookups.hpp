#pragma once

#include <memory>
#include <vector>

#include "ir/binding.hpp"

namespace pixfuse::detail::cpu {

/// Fills in each stage's lookups for an item, by running their chains of instructions. The CPU and
/// CUDA back ends both use the result.
std::shared_ptr<const std::vector<std::vector<Lookup>>> make_lookups(const Plan& plan,
                                                                     const ItemValues& values);

/// Fills in those of the stage's lookups that `lookups` doesn't have yet, and appends them to it.
void add_missing_lookups(const BoundStage& bound, std::vector<Lookup>& lookups);

}  // namespace pixfuse::detail::cpu
