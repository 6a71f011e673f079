#pragma once

#include <functional>

#include "ir/stage.hpp"

namespace pixfuse::detail {

/// Says whether the run-time number that an instruction takes, or the picture that it fetches from,
/// is available at the time when lookups are filled in.
using IsKnown = std::function<bool(const Instruction& instruction)>;

/// Replaces each chain of instructions that leads from one 8-bit sample to another with a lookup,
/// and adds the chain to the stage's `lookups`.
void use_lookups(Stage& stage, const IsKnown& is_known);

}  // namespace pixfuse::detail
