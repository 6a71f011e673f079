#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "ir/program.hpp"

namespace pixfuse::detail::reference {

/// A pixel's samples, each an integer or the bits of a float.
using Samples = std::array<std::int32_t, 4>;

/// Computes an instruction that depends on more than its operands: a read of a picture, or a
/// position. `column` and `row` are the instruction's operands, as floats.
using Outside = std::function<std::int32_t(const Instruction&, float column, float row)>;

/// Runs a program without lookups on one pixel. `registers` is scratch space.
Samples evaluate(const Program& program, const Outside& outside,
                 std::vector<std::int32_t>& registers);

/// Divides by a positive divisor, rounds halves up, and saturates to the sample type.
std::int32_t rounded_quotient(std::int64_t dividend, std::int64_t divisor, Sample type);

/// A float's bits, with one pattern for every NaN.
std::int32_t float_result(float value);

}  // namespace pixfuse::detail::reference
