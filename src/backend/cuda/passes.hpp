#pragma once

#include <functional>

#include "backend/cuda/runtime/memory.hpp"
#include "ir/binding.hpp"

namespace pixfuse::detail::cuda {

/// Points the views of the constant pictures that are fetched at their copies on a GPU.
void use_resident_constants(Binding& binding, int gpu_index, Handle reader = nullptr);

/// Gives a binding's scratch pictures and tables memory, and visits each pass in order: first
/// copies of the inputs that the output would destroy, and then the stages. The caller's views and
/// the constants must be on the GPU.
void for_each_pass(Binding& binding, Scratch& scratch,
                   const std::function<void(const BoundStage&)>& visit);

/// How much memory `for_each_pass` takes from a `Scratch` that hands out consecutive addresses.
std::int64_t scratch_bytes_of(const Binding& binding);

}  // namespace pixfuse::detail::cuda
