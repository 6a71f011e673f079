#include "plan/builder.hpp"

#include <algorithm>
#include <cmath>

#include "image/format.hpp"

namespace pixfuse::detail {

Value ProgramBuilder::append(const Instruction& instruction) {
  const auto [place, is_new] = known_.try_emplace(instruction, static_cast<Value>(code_.size()));
  if (is_new) code_.push_back(instruction);
  return place->second;
}

Value ProgramBuilder::undo(Value value, Opcode opcode, Sample type) const {
  const Value operand = code_[value].operands[0];
  return code_[value].opcode == opcode && type_of(operand) == type ? operand : no_value;
}

Value ProgramBuilder::input(int picture, int slot, Sample type) {
  return append({.opcode = Opcode::input, .type = type, .immediate = slot, .picture = picture});
}

Value ProgramBuilder::constant(double number, Sample type) {
  return append(
      {.opcode = Opcode::constant, .type = type, .immediate = encode_immediate(number, type)});
}

Value ProgramBuilder::number(int index) {
  return append({.opcode = Opcode::number, .type = Sample::f32, .immediate = index});
}

Value ProgramBuilder::position(Opcode which) {
  return append({which, Sample::f32});
}

Value ProgramBuilder::fetch(Value input, math::Reach reach, math::Edge edge, Value x, Value y) {
  const Instruction& read = code_[input];
  return append(
      {Opcode::fetch, read.type, {x, y, no_value}, read.immediate, {}, read.picture, reach, edge});
}

Value ProgramBuilder::presence(Value input, math::Reach reach, Value x, Value y) {
  return append({Opcode::fetch,
                 Sample::f32,
                 {x, y, no_value},
                 presence_slot,
                 {},
                 code_[input].picture,
                 reach,
                 math::Edge::constant});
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

Value ProgramBuilder::above(Value value, Level level, Value result) {
  return append({Opcode::above, type_of(value), {value, result, no_value}, level.index});
}

Value ProgramBuilder::premultiply(Value color, Value alpha) {
  return append({Opcode::premultiply, type_of(color), {color, alpha, no_value}});
}

Value ProgramBuilder::unpremultiply(Value color, Value alpha) {
  return append({Opcode::unpremultiply, type_of(color), {color, alpha, no_value}});
}

Value ProgramBuilder::convert(Value value, Sample type) {
  if (type == type_of(value)) return value;
  // An integer that is converted to a float and back is unchanged.
  const Value integer = undo(value, Opcode::convert, type);
  if (integer != no_value && type_of(value) == Sample::f32) return integer;
  return append({Opcode::convert, type, {value, no_value, no_value}});
}

Value ProgramBuilder::widen(Value value) {
  if (type_of(value) == Sample::f32) return value;
  return append({Opcode::widen, Sample::f32, {value, no_value, no_value}});
}

Value ProgramBuilder::round(Value value, Sample type) {
  if (type == Sample::f32) return real(math::Function::canonical, value);
  const Value integer = undo(value, Opcode::widen, type);
  return integer != no_value ? integer : append({Opcode::round, type, {value, no_value, no_value}});
}

Value ProgramBuilder::pack(Value value, Sample half) {
  const auto which = static_cast<int>(half);
  const Value bits = undo(value, Opcode::unpack, Sample::u16);
  if (bits != no_value && code_[value].immediate == which) return bits;
  return append({Opcode::pack, Sample::u16, {value, no_value, no_value}, which});
}

Value ProgramBuilder::unpack(Value bits, Sample half) {
  return append({Opcode::unpack, Sample::f32, {bits, no_value, no_value}, static_cast<int>(half)});
}

Value ProgramBuilder::real(math::Function function, Value a, Value b, Value c) {
  return append({Opcode::real, Sample::f32, {a, b, c}, static_cast<int>(function)});
}

std::vector<Value> ProgramBuilder::with_inputs(std::vector<Value> values,
                                               const std::function<int(int)>& rename) {
  const std::vector<bool> needed = needed_by(code_, values);
  std::vector<Value> copies(needed.size(), no_value);
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (!needed[i]) continue;
    Instruction instruction = code_[i];
    if (instruction.opcode == Opcode::input) instruction.picture = rename(instruction.picture);
    for (Value& operand : instruction.operands) {
      if (operand != no_value) operand = copies[operand];
    }
    copies[i] = append(instruction);
  }
  for (Value& value : values) value = copies[value];
  return values;
}

Reads ProgramBuilder::reads_of(std::span<const Value> values) const {
  const std::vector<bool> needed = needed_by(code_, values);
  Reads reads;
  for (std::size_t i = 0; i < code_.size(); ++i) {
    if (!needed[i]) continue;
    const Instruction& instruction = code_[i];
    reads.cost += instruction.cost();
    reads.position = reads.position || instruction.reads_position();
    if (instruction.opcode != Opcode::input && instruction.opcode != Opcode::fetch) continue;
    std::vector<int>& pictures =
        instruction.opcode == Opcode::input ? reads.streamed : reads.fetched;
    if (std::ranges::count(pictures, instruction.picture) == 0)
      pictures.push_back(instruction.picture);
  }
  return reads;
}

}  // namespace pixfuse::detail
