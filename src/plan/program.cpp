#include "plan/program.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "core/format.hpp"

namespace pixfuse::detail {

std::int32_t encode_immediate(double number, Sample type) {
  if (type != Sample::f32) return static_cast<std::int32_t>(number);
  constexpr double largest = std::numeric_limits<float>::max();
  return std::bit_cast<std::int32_t>(static_cast<float>(std::clamp(number, -largest, largest)));
}

std::optional<std::array<int, 4>> weights_by_slot(const Program& program, const Instruction& mix) {
  if (mix.opcode != Opcode::mix) return std::nullopt;
  std::array<int, 4> weights{};
  for (std::size_t i = 0; i < mix.operands.size(); ++i) {
    const Instruction& operand = program.code[mix.operands[i]];
    if (operand.opcode != Opcode::input || operand.type != Sample::u8) return std::nullopt;
    weights[operand.immediate] += mix.weights[i];
  }
  return weights;
}

std::optional<Program> program_for_each_sample(const Program& program, int input_slots) {
  const auto mirrors = [&](const auto& self, Value first, Value other, int slot) -> bool {
    if (first == no_value || other == no_value) return first == other;
    Instruction a = program.code[first];
    const Instruction& b = program.code[other];
    if (a.opcode == Opcode::input)
      return a.immediate == 0 && b.opcode == a.opcode && b.immediate == slot;
    const auto operands = std::exchange(a.operands, b.operands);
    return a == b && std::ranges::equal(operands, b.operands,
                                        [&](Value x, Value y) { return self(self, x, y, slot); });
  };
  if (input_slots == 1 || std::ssize(program.outputs) != input_slots) return std::nullopt;
  for (int slot = 1; slot < input_slots; ++slot) {
    if (!mirrors(mirrors, program.outputs[0], program.outputs[slot], slot)) return std::nullopt;
  }
  return ProgramBuilder(program.code).finish({program.outputs[0]}, 1);
}

Value ProgramBuilder::append(const Instruction& instruction) {
  code_.push_back(instruction);
  return static_cast<Value>(code_.size()) - 1;
}

Value ProgramBuilder::input(int slot, Sample type) {
  return append({.opcode = Opcode::input, .type = type, .immediate = slot});
}

Value ProgramBuilder::other(int slot, Sample type) {
  return append({.opcode = Opcode::other, .type = type, .immediate = slot});
}

Value ProgramBuilder::constant(double number, Sample type) {
  return append(
      {.opcode = Opcode::constant, .type = type, .immediate = encode_immediate(number, type)});
}

Value ProgramBuilder::mix(const std::array<Value, 3>& values,
                          const std::array<std::int32_t, 3>& weights) {
  return append({Opcode::mix, type_of(values[0]), values, 0, weights});
}

Value ProgramBuilder::average(const std::array<Value, 3>& values) {
  return append({Opcode::average, type_of(values[0]), values});
}

Value ProgramBuilder::subtract(Value from, Value amount) {
  return append({Opcode::subtract, type_of(from), {from, amount, no_value}});
}

Value ProgramBuilder::distance(Value a, Value b) {
  return append({Opcode::distance, type_of(a), {a, b, no_value}});
}

Value ProgramBuilder::above(Value value, double level, Value result) {
  const Sample type = type_of(value);
  if (type != Sample::f32) {
    level = std::clamp(std::floor(level), lowest_value(type) - 1.0, full_scale(type));
  }
  return append({Opcode::above, type, {value, result, no_value}, encode_immediate(level, type)});
}

Value ProgramBuilder::convert(Value value, Sample type) {
  if (type == type_of(value)) return value;
  return append({Opcode::convert, type, {value, no_value, no_value}});
}

Value ProgramBuilder::premultiply(Value color, Value alpha) {
  return append({Opcode::premultiply, type_of(color), {color, alpha, no_value}});
}

Value ProgramBuilder::unpremultiply(Value color, Value alpha) {
  return append({Opcode::unpremultiply, type_of(color), {color, alpha, no_value}});
}

Program ProgramBuilder::finish(std::vector<Value> outputs, int input_slots) const {
  std::vector<bool> needed(code_.size());
  for (const Value output : outputs) needed[output] = true;
  for (std::size_t i = code_.size(); i-- > 0;) {
    for (const Value operand : code_[i].operands) {
      if (needed[i] && operand != no_value) needed[operand] = true;
    }
  }

  Program program;
  std::vector<Value> renamed(code_.size(), no_value);
  for (std::size_t i = 0; i < code_.size(); ++i) {
    if (!needed[i]) continue;
    renamed[i] = static_cast<Value>(program.code.size());
    for (Value& operand : program.code.emplace_back(code_[i]).operands) {
      if (operand != no_value) operand = renamed[operand];
    }
  }

  program.is_identity = std::ssize(outputs) == input_slots;
  for (int slot = 0; slot < std::ssize(outputs); ++slot) {
    const Instruction& source = code_[outputs[slot]];
    if (source.opcode != Opcode::input || source.immediate != slot) program.is_identity = false;
    outputs[slot] = renamed[outputs[slot]];
  }
  program.outputs = std::move(outputs);
  return program;
}

}  // namespace pixfuse::detail
