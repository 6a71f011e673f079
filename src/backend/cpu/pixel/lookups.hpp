#pragma once

#include <memory>
#include <vector>

#include "ir/binding.hpp"

namespace pixfuse::detail::cpu {

/// Fills in each stage's lookups for an item, by running their chains of instructions. Both tuned
/// back ends use the result.
std::shared_ptr<const std::vector<std::vector<Lookup>>> make_lookups(const Plan& plan,
                                                                     const ItemValues& values);

/// Fills in the stage's lookups that follow those in `lookups`, and adds them there.
void add_missing_lookups(const BoundStage& bound, std::vector<Lookup>& lookups);

}  // namespace pixfuse::detail::cpu
