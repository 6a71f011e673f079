#include "ir/lookups.hpp"

#include <algorithm>
#include <utility>

namespace pixfuse::detail {
namespace {

// Shorter chains stay as they are, since two instructions on bytes cost less than a lookup.
constexpr int least_chain = 3;

// The earliest 8-bit value from which alone a value can be computed, and the length of the chain of
// instructions between them. `root` is `nothing` if the value is the same for every pixel, and
// `no_value` if no single 8-bit value determines it.
struct Origin {
  static constexpr Value nothing = -2;

  Value root = no_value;
  int chain = 0;
};

std::vector<Origin> origins_in(const Program& program, const IsKnown& is_known) {
  std::vector<Origin> origins;
  for (const Instruction& instruction : program.code) {
    const bool reads_values =
        instruction.opcode == Opcode::fetch || instruction.takes_run_time_number();
    const bool is_pure = instruction.opcode != Opcode::input &&
                         instruction.opcode != Opcode::other && !instruction.reads_position() &&
                         (!reads_values || is_known(instruction));
    Origin origin{is_pure ? Origin::nothing : no_value};
    for (const Value operand : instruction.operands) {
      if (operand == no_value || origins[operand].root == Origin::nothing) continue;
      const Origin& before = origins[operand];
      origin.root =
          origin.root == Origin::nothing || origin.root == before.root ? before.root : no_value;
      origin.chain = std::max(origin.chain, before.chain + 1);
    }
    if (origin.root == no_value && instruction.type == Sample::u8)
      origin = {static_cast<Value>(origins.size())};
    origins.push_back(origin);
  }
  return origins;
}

// The instructions from `root` to `last`, as a program of their own. Their order depends on the
// chain alone, so that equal chains compare equal.
Program chain_of(const Program& program, Value root, Value last) {
  Program chain{.code = {{Opcode::input, Sample::u8}}, .outputs = {}};
  std::vector<Value> renamed(program.code.size(), no_value);
  renamed[root] = 0;
  for (std::vector<Value> waiting{last}; !waiting.empty();) {
    const Value value = waiting.back();
    Instruction instruction = program.code[value];
    for (const Value operand : instruction.operands) {
      if (operand != no_value && renamed[operand] == no_value && waiting.back() == value)
        waiting.push_back(operand);
    }
    if (waiting.back() != value) continue;
    for (Value& operand : instruction.operands) {
      if (operand != no_value) operand = renamed[operand];
    }
    renamed[value] = static_cast<Value>(chain.code.size());
    chain.code.push_back(instruction);
    waiting.pop_back();
  }
  chain.outputs = {renamed[last]};
  return chain;
}

void shorten(Program& program, const std::vector<Origin>& origins, std::vector<Program>& chains) {
  std::vector<bool> needed(program.code.size());
  for (const Value output : program.outputs) needed[output] = true;
  bool is_changed = false;
  for (auto i = static_cast<Value>(program.code.size()); i-- > 0;) {
    if (!needed[i]) continue;
    Instruction& instruction = program.code[i];
    if (const auto [root, length] = origins[i];
        instruction.type == Sample::u8 && root >= 0 && length >= least_chain) {
      Program chain = chain_of(program, root, i);
      const auto index = static_cast<int>(std::ranges::find(chains, chain) - chains.begin());
      if (index < most_lookups) {
        if (index == std::ssize(chains)) chains.push_back(std::move(chain));
        instruction = {Opcode::lookup, Sample::u8, {root, no_value, no_value}, index};
        is_changed = true;
      }
    }
    for (const Value operand : instruction.operands) {
      if (operand != no_value) needed[operand] = true;
    }
  }
  if (is_changed) program = extract(program.code, program.outputs, 0);
}

}  // namespace

void use_lookups(Stage& stage, const IsKnown& is_known) {
  for (Program* const program : {&stage.load, &stage.store})
    shorten(*program, origins_in(*program, is_known), stage.lookups);
}

}  // namespace pixfuse::detail
