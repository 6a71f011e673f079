#pragma once

#include <functional>

#include "plan/plan.hpp"

namespace pixfuse::detail {

/// Runs a stage's program of one 8-bit sample on each of its values. It fetches only from tables.
using LookupMaker = std::function<Lookup(const Program& program, const Stage& stage)>;

/// Replaces each chain of instructions that leads from one 8-bit sample to another with a lookup.
void use_lookups(Plan& plan, const LookupMaker& make);

}  // namespace pixfuse::detail
