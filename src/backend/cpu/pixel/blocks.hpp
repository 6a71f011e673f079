#pragma once

// SIMD routines on blocks of pixels, for the pixel program's interpreter. Each is dispatched to the
// best instruction set, and touches exactly `count` pixels.

#include <array>
#include <cstddef>
#include <string>

#include "ir/program.hpp"

namespace pixfuse::detail::cpu {

/// An array of samples for each slot of a pixel, or each operand of an instruction.
using Arrays = std::array<std::byte*, 4>;

void deinterleave(const std::byte* pixels, Format format, std::size_t count, const Arrays& slots);
void interleave(const Arrays& slots, Format format, std::size_t count, std::byte* pixels);

/// Runs a `mix` on interleaved 8-bit pixels of three or four slots, with a weight for each of the
/// first three slots.
void mix_pixels(const std::byte* pixels, int slots, const std::array<std::int32_t, 3>& weights,
                std::size_t count, std::byte* result);

/// Runs a constant, or an instruction that needs nothing but its operands. `result` may be the same
/// array as an operand, but may not overlap one in any other way.
void execute(const Instruction& instruction, Sample operand_type, const Arrays& operands,
             std::size_t count, std::byte* result);

/// The part of `execute` for the opcodes from `convert` on.
void execute_on_floats(const Instruction& instruction, Sample operand_type, const Arrays& operands,
                       std::size_t count, std::byte* result);

/// The size of a vector if AVX2 or AVX-512 is in use, and otherwise 0.
int x86_vector_bytes();

/// The name of the instruction set in use.
std::string simd_target();

}  // namespace pixfuse::detail::cpu
