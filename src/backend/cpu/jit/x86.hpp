#pragma once

#include <memory>

#include "backend/cpu/jit/routine.hpp"
#include "backend/cpu/jit/vector_code.hpp"

namespace pixfuse::detail::cpu::jit {

#if defined(PIXFUSE_HAS_XBYAK)
inline constexpr bool can_assemble = true;
#else
inline constexpr bool can_assemble = false;
#endif

/// Makes a loop of the code, for AVX2 or AVX-512 as its vectors' size says. Returns null if the
/// system gives no memory that can be run.
std::shared_ptr<const Routine> assemble(const VectorCode& code, int number_count);

}  // namespace pixfuse::detail::cpu::jit
