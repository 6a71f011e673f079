#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "ir/program.hpp"

namespace pixfuse::detail::reference {

/// A pixel's samples, each an integer or the bits of a float.
using Samples = std::array<std::int32_t, 4>;

/// Gives an instruction that depends on more than its operands, which are floats: a read, or a
/// position.
using Outside = std::function<std::int32_t(const Instruction&, float column, float row)>;

/// Runs a program without lookups on one pixel. `registers` is scratch space.
Samples evaluate(const Program& program, const Outside& outside,
                 std::vector<std::int32_t>& registers);

/// A quotient rounded, halves up, and saturated. The divisor is positive.
std::int32_t rounded_quotient(std::int64_t dividend, std::int64_t divisor, Sample type);

/// A float's bits, with one pattern for every NaN.
std::int32_t float_result(float value);

}  // namespace pixfuse::detail::reference
