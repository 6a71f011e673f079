#pragma once

#include <functional>

#include "ir/plan.hpp"

namespace pixfuse::detail {

/// Runs one of the stage's programs of one 8-bit sample on each of its values.
using LookupMaker = std::function<Lookup(const Program& program)>;

/// Replaces each chain of instructions that leads from one 8-bit sample to another with a lookup.
/// A chain may fetch from those of the views that have data.
void use_lookups(Stage& stage, const Views& views, const LookupMaker& make);

}  // namespace pixfuse::detail
