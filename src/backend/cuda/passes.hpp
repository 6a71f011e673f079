#pragma once

#include <functional>

#include "backend/cuda/runtime/memory.hpp"
#include "ir/binding.hpp"

namespace pixfuse::detail::cuda {

/// Points the view of each constant picture that a stage fetches from at its device copy.
void use_resident_constants(Binding& binding, int gpu_index, Handle reader = nullptr);

/// Allocates a binding's scratch pictures and tables, and visits each pass in order. The first
/// passes copy any inputs that the output would overwrite, and the rest are the stages. The
/// caller's views and the constants must be on the GPU.
void for_each_pass(Binding& binding, Scratch& scratch,
                   const std::function<void(const BoundStage&)>& visit);

/// How much memory `for_each_pass` takes from a `Scratch` that hands out consecutive addresses.
std::int64_t scratch_bytes_of(const Binding& binding);

}  // namespace pixfuse::detail::cuda
