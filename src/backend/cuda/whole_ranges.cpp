#include "backend/cuda/whole_ranges.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "image/format.hpp"

namespace pixfuse::detail {
namespace {

std::optional<WholeRange> range_of(math::Function function, WholeRange a, WholeRange b) {
  using enum math::Function;
  switch (function) {
    case plus: return WholeRange{a.least + b.least, a.most + b.most};
    case minus: return WholeRange{a.least - b.most, a.most - b.least};
    case least: return WholeRange{std::min(a.least, b.least), std::min(a.most, b.most)};
    case greatest: return WholeRange{std::max(a.least, b.least), std::max(a.most, b.most)};
    case choose: return WholeRange{std::min(a.least, b.least), std::max(a.most, b.most)};
    case times:
      if (b.least <= 0) return std::nullopt;
      return WholeRange{std::min(a.least * b.least, a.least * b.most),
                        std::max(a.most * b.least, a.most * b.most)};
    default: return std::nullopt;
  }
}

}  // namespace

std::vector<std::optional<WholeRange>> whole_ranges(const Program& program) {
  std::vector<std::optional<WholeRange>> ranges;
  for (const Instruction& instruction : program.code) {
    std::optional<WholeRange> range;
    if (instruction.opcode == Opcode::widen) {
      const Sample type = program.code[instruction.operands[0]].type;
      range = {1.0 * lowest_value(type), full_scale(type)};
    } else if (instruction.opcode == Opcode::constant && instruction.type == Sample::f32) {
      const double value = std::bit_cast<float>(instruction.immediate);
      if (value == std::floor(value) && instruction.immediate != INT32_MIN) range = {value, value};
    } else if (instruction.opcode == Opcode::real && instruction.operands[1] != no_value) {
      const auto function = static_cast<math::Function>(instruction.immediate);
      const std::size_t first = function == math::Function::choose ? 1 : 0;
      const auto& a = ranges[instruction.operands[first]];
      const auto& b = ranges[instruction.operands[first + 1]];
      if (a && b) range = range_of(function, *a, *b);
    }
    ranges.push_back(range && std::max(-range->least, range->most) < 0x1p24 ? range : std::nullopt);
  }
  return ranges;
}

}  // namespace pixfuse::detail
