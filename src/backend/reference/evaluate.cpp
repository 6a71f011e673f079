#include "backend/reference/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/integers.hpp"
#include "image/format.hpp"

namespace pixfuse::detail::reference {
namespace {

std::int64_t full(Sample type) {
  return static_cast<std::int64_t>(full_scale(type));
}

std::int32_t rounded(float value, Sample to) {
  if (std::isnan(value)) return 0;
  return static_cast<std::int32_t>(
      std::clamp<double>(std::floor(double{value} + 0.5), lowest_value(to), full_scale(to)));
}

// The layout of a 16-bit float, f16 or bf16: a sign bit, then the exponent, then the fraction.
struct HalfShape {
  explicit HalfShape(int sample)
      : fraction_bits(static_cast<Sample>(sample) == Sample::f16 ? 10 : 7),
        bias((1 << (14 - fraction_bits)) - 1),
        infinity((2 * bias + 1) << fraction_bits) {}

  [[nodiscard]] std::int32_t pack(float value) const {
    if (std::isnan(value)) return infinity | 1 << (fraction_bits - 1);
    const double size = std::min(std::abs(double{value}), 0x1p200);
    const int exponent = std::max(size == 0 ? -bias : std::ilogb(size), 1 - bias);
    const auto steps = static_cast<int>(std::nearbyint(std::ldexp(size, fraction_bits - exponent)));
    return std::min(((exponent + bias - 1) << fraction_bits) + steps, infinity) |
           (std::signbit(value) ? 0x8000 : 0);
  }

  [[nodiscard]] std::int32_t unpack(std::int32_t bits) const {
    const int size = bits & 0x7fff;
    const int field = std::max(size >> fraction_bits, 1);
    const auto value = static_cast<float>(
        std::ldexp(size - ((field - 1) << fraction_bits),
                   std::min(field, 2 * bias) - bias - fraction_bits - (size >= infinity ? 1 : 0)));
    const std::int32_t result = size >= infinity
                                    ? 0x7f800000 | (size - infinity) << (23 - fraction_bits)
                                    : std::bit_cast<std::int32_t>(value);
    return bits == size ? result : result | INT32_MIN;
  }

  int fraction_bits;
  int bias;
  int infinity;
};

std::int32_t change_type(const Instruction& instruction, std::int32_t value, Sample from) {
  const Sample to = instruction.type;
  switch (instruction.opcode) {
    case Opcode::widen: return float_result(static_cast<float>(value));
    case Opcode::round: return rounded(std::bit_cast<float>(value), to);
    case Opcode::pack: return HalfShape(instruction.immediate).pack(std::bit_cast<float>(value));
    case Opcode::unpack: return HalfShape(instruction.immediate).unpack(value);
    default: break;
  }
  if (to == Sample::f32)
    return float_result(static_cast<float>(value) / static_cast<float>(full(from)));
  if (from != Sample::f32) return rounded_quotient(value * full(to), full(from), to);
  return rounded(std::bit_cast<float>(value) * static_cast<float>(full(to)), to);
}

// Functions that aren't single float operations are defined by their code in math/real.hpp, which
// is tested against <cmath>.
float apply(math::Function function, float a, float b, float c) {
  using enum math::Function;
  switch (function) {
    case plus: return a + b;
    case minus: return a - b;
    case times: return a * b;
    case quotient: return a / b;
    case least: return std::min(a, b);
    case greatest: return std::max(a, b);
    case less: return static_cast<float>(a < b);
    case less_equal: return static_cast<float>(a <= b);
    case equal: return static_cast<float>(a == b);
    case choose: return a == 0 ? c : b;
    case round_down: return std::floor(a);
    case magnitude: return std::abs(a);
    case square_root: return std::sqrt(a);
    case canonical: return a;
    case times_plus: return math::times_plus(a, b, c);
    case rough_inverse_cube_root: return math::rough_inverse_cube_root(a);
    case rough_inverse_fourth_root: return math::rough_inverse_fourth_root(a);
    case rough_inverse_fifth_root: return math::rough_inverse_fifth_root(a);
    case scatter: return math::scatter(a, b, c);
    case binary_exp: return math::binary_exp(a);
    case binary_log: return math::binary_log(a);
    case power: return math::power(a, b);
    case sine: return math::sine(a);
    case cosine: return math::cosine(a);
    case remainder_of: return math::remainder_of(a, b);
    case angle: return math::angle(a, b);
  }
  return a;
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
    case Opcode::real:
      return float_result(apply(static_cast<math::Function>(instruction.immediate), a, b, c));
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

Samples evaluate(const Program& program, const Outside& outside,
                 std::vector<std::int32_t>& registers) {
  registers.clear();
  for (const Instruction& instruction : program.code) {
    const auto operand = [&](int i) {
      return instruction.operands[i] == no_value ? 0 : registers[instruction.operands[i]];
    };
    const auto real = [&](int i) { return std::bit_cast<float>(operand(i)); };
    if (instruction.opcode == Opcode::constant || instruction.opcode == Opcode::number) {
      registers.push_back(instruction.immediate);
    } else if (instruction.opcode <= Opcode::fetch) {
      registers.push_back(outside(instruction, real(0), real(1)));
    } else if (instruction.opcode >= Opcode::convert && instruction.opcode != Opcode::real) {
      registers.push_back(
          change_type(instruction, operand(0), program.code[instruction.operands[0]].type));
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
