#include "reference/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/format.hpp"
#include "core/integers.hpp"

namespace pixfuse::detail::reference {
namespace {

std::int64_t full(Sample type) {
  return static_cast<std::int64_t>(full_scale(type));
}

std::int32_t convert(std::int32_t value, Sample from, Sample to) {
  if (to == Sample::f32)
    return float_result(static_cast<float>(value) / static_cast<float>(full(from)));
  if (from != Sample::f32) return rounded_quotient(value * full(to), full(from), to);
  const float scaled = std::bit_cast<float>(value) * static_cast<float>(full(to));
  if (std::isnan(scaled)) return 0;
  return static_cast<std::int32_t>(
      std::clamp<double>(std::floor(double{scaled} + 0.5), lowest_value(to), full_scale(to)));
}

std::int32_t on_integers(const Instruction& instruction, std::int64_t a, std::int64_t b,
                         std::int64_t c) {
  const Sample type = instruction.type;
  const auto& w = instruction.weights;
  switch (instruction.opcode) {
    case Opcode::mix: return rounded_quotient(w[0] * a + w[1] * b + w[2] * c, 32768, type);
    case Opcode::average: return static_cast<std::int32_t>((a + b + c) / 3);
    case Opcode::subtract: return rounded_quotient(a - b, 1, type);
    case Opcode::distance: return rounded_quotient(std::abs(a - b), 1, type);
    case Opcode::above: return a > instruction.immediate ? static_cast<std::int32_t>(b) : 0;
    case Opcode::premultiply: return b <= 0 ? 0 : rounded_quotient(a * b, full(type), type);
    default: return b <= 0 ? 0 : rounded_quotient(a * full(type), b, type);
  }
}

std::int32_t on_floats(const Instruction& instruction, float a, float b, float c) {
  const auto w = [&](int i) { return static_cast<float>(instruction.weights[i]) / 32768; };
  switch (instruction.opcode) {
    case Opcode::mix: return float_result(w(0) * a + w(1) * b + w(2) * c);
    case Opcode::average: return float_result((a + b + c) / 3);
    case Opcode::subtract: return float_result(a - b);
    case Opcode::distance: return float_result(std::abs(a - b));
    case Opcode::above:
      return a > std::bit_cast<float>(instruction.immediate) ? std::bit_cast<std::int32_t>(b) : 0;
    case Opcode::premultiply: return float_result(a * b);
    default: return b <= 0 ? 0 : float_result(a / b);
  }
}

}  // namespace

std::int32_t rounded_quotient(std::int64_t dividend, std::int64_t divisor, Sample type) {
  const std::int64_t rounded =
      floor_div(dividend, divisor) + (2 * floor_mod(dividend, divisor) >= divisor ? 1 : 0);
  return static_cast<std::int32_t>(
      std::clamp<std::int64_t>(rounded, lowest_value(type), full(type)));
}

std::int32_t float_result(float value) {
  return std::isnan(value) ? 0x7fc00000 : std::bit_cast<std::int32_t>(value);
}

Samples evaluate(const Program& program, const Samples& input, const Samples& other,
                 std::vector<std::int32_t>& registers) {
  registers.clear();
  for (const Instruction& instruction : program.code) {
    const auto operand = [&](int i) {
      return instruction.operands[i] == no_value ? 0 : registers[instruction.operands[i]];
    };
    const auto real = [&](int i) { return std::bit_cast<float>(operand(i)); };
    if (instruction.opcode == Opcode::input) {
      registers.push_back(input[instruction.immediate]);
    } else if (instruction.opcode == Opcode::other) {
      registers.push_back(other[instruction.immediate]);
    } else if (instruction.opcode == Opcode::constant) {
      registers.push_back(instruction.immediate);
    } else if (instruction.opcode == Opcode::convert) {
      const Sample from = program.code[instruction.operands[0]].type;
      registers.push_back(convert(operand(0), from, instruction.type));
    } else if (instruction.type == Sample::f32) {
      registers.push_back(on_floats(instruction, real(0), real(1), real(2)));
    } else {
      registers.push_back(on_integers(instruction, operand(0), operand(1), operand(2)));
    }
  }
  Samples result{};
  for (std::size_t slot = 0; slot < program.outputs.size(); ++slot) {
    result[slot] = registers[program.outputs[slot]];
  }
  return result;
}

}  // namespace pixfuse::detail::reference
