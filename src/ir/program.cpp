#include "ir/program.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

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

std::optional<std::vector<Value>> twins_in_slot(const Program& program, int slot,
                                                const std::vector<bool>& may_differ) {
  std::vector<Value> twins(program.code.size(), no_value);
  twins[program.outputs[0]] = program.outputs[slot];
  for (Value i = program.outputs[0]; i >= 0; --i) {
    if (twins[i] == no_value) continue;
    Instruction first = program.code[i];
    const Instruction& twin = program.code[twins[i]];
    if (!may_differ.empty() && may_differ[i] && may_differ[twins[i]] && first.type == twin.type)
      continue;
    const bool reads_slot = first.opcode == Opcode::input || first.opcode == Opcode::other;
    if (reads_slot && std::exchange(first.immediate, slot) != 0) return std::nullopt;
    const auto operands = std::exchange(first.operands, twin.operands);
    if (first != twin) return std::nullopt;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (operands[k] == no_value) continue;
      const Value known = std::exchange(twins[operands[k]], twin.operands[k]);
      if (known != no_value && known != twin.operands[k]) return std::nullopt;
    }
  }
  return twins;
}

std::optional<Program> program_for_each_sample(const Program& program, int input_slots) {
  if (input_slots == 1 || std::ssize(program.outputs) != input_slots || program.reads_position)
    return std::nullopt;
  for (int slot = 1; slot < input_slots; ++slot) {
    if (!twins_in_slot(program, slot, {})) return std::nullopt;
  }
  return extract(program.code, {program.outputs[0]}, 1);
}

int Instruction::cost() const {
  if (opcode == Opcode::real && math::is_costly(static_cast<math::Function>(immediate))) return 32;
  return opcode == Opcode::fetch ? 16 : operands[0] != no_value ? 1 : 0;
}

// A batch compares each item's programs with those of the item before, so the instructions are
// compared all at once.
bool Program::operator==(const Program& other) const {
  static_assert(std::has_unique_object_representations_v<Instruction>);
  return code.size() == other.code.size() && outputs == other.outputs &&
         is_identity == other.is_identity && reads_position == other.reads_position &&
         (code.empty() ||
          std::memcmp(code.data(), other.code.data(), code.size() * sizeof(Instruction)) == 0);
}

int Program::cost() const {
  int sum = 0;
  for (const Instruction& instruction : code) sum += instruction.cost();
  return sum;
}

bool Program::has(Opcode opcode) const {
  return std::ranges::find(code, opcode, &Instruction::opcode) != code.end();
}

Program with_numbers(Program program, std::span<const std::int32_t> numbers) {
  for (Instruction& instruction : program.code) {
    if (instruction.takes_run_time_number()) instruction.immediate = numbers[instruction.immediate];
  }
  return program;
}

std::vector<bool> needed_by(std::span<const Instruction> code, std::span<const Value> outputs) {
  std::vector<bool> needed(code.size());
  for (const Value output : outputs) needed[output] = true;
  for (std::size_t i = code.size(); i-- > 0;) {
    if (!needed[i]) continue;
    for (const Value operand : code[i].operands) {
      if (operand != no_value) needed[operand] = true;
    }
  }
  return needed;
}

std::vector<bool> uniform_in(std::span<const Instruction> code) {
  std::vector<bool> uniform;
  for (const Instruction& instruction : code) {
    const Opcode opcode = instruction.opcode;
    uniform.push_back(opcode != Opcode::input && opcode != Opcode::other && opcode != Opcode::x &&
                      opcode != Opcode::y && instruction.reach == math::Reach::absolute &&
                      std::ranges::all_of(instruction.operands, [&](Value operand) {
                        return operand == no_value || uniform[operand];
                      }));
  }
  return uniform;
}

Program extract(std::span<const Instruction> code, std::vector<Value> outputs, int input_slots) {
  const std::vector<bool> needed = needed_by(code, outputs);
  Program program;
  std::vector<Value> renamed(code.size(), no_value);
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (!needed[i]) continue;
    renamed[i] = static_cast<Value>(program.code.size());
    program.reads_position = program.reads_position || code[i].reads_position();
    for (Value& operand : program.code.emplace_back(code[i]).operands) {
      if (operand != no_value) operand = renamed[operand];
    }
  }

  program.is_identity = std::ssize(outputs) == input_slots;
  for (int slot = 0; slot < std::ssize(outputs); ++slot) {
    const Instruction& source = code[outputs[slot]];
    if (source.opcode != Opcode::input || source.immediate != slot) program.is_identity = false;
    outputs[slot] = renamed[outputs[slot]];
  }
  program.outputs = std::move(outputs);
  return program;
}

}  // namespace pixfuse::detail
