#pragma once

#include <functional>

#include "backend/cuda/runtime/memory.hpp"
#include "ir/plan.hpp"

namespace pixfuse::detail::cuda {

/// Gives a plan's scratch pictures memory, and visits each pass in order: copies of the inputs that
/// the output would destroy, and then the stages. The caller's views and the tables are on the GPU.
void for_each_pass(const Plan& plan, Views& views, Scratch& scratch,
                   const std::function<void(const Stage&, const Views&)>& visit);

}  // namespace pixfuse::detail::cuda
