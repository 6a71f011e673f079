#include "backend/cpu/jit/loop_body.hpp"

#include <functional>

namespace pixfuse::detail::cpu::jit {
namespace {

// The most vectors, other than invariant ones, that are still to be read at any point of the code.
int most_alive(const VectorCode& code) {
  std::vector<bool> is_alive(code.code.size());
  int alive = 0;
  int most = 1;
  for (std::size_t i = code.code.size(); i-- > 0;) {
    if (is_alive[i]) --alive;
    for (const int operand : code.code[i].operands) {
      if (operand < 0 || is_alive[operand] || code.code[operand].is_invariant()) continue;
      is_alive[operand] = true;
      most = std::max(most, ++alive);
    }
  }
  return most;
}

// The invariant instructions, with the most used first.
std::vector<int> invariants_by_use(const VectorCode& code) {
  std::vector<int> uses(code.code.size());
  std::vector<int> invariants;
  for (const VectorInstruction& instruction : code.code) {
    for (const int operand : instruction.operands) {
      if (operand >= 0 && code.code[operand].is_invariant() && uses[operand]++ == 0)
        invariants.push_back(operand);
    }
  }
  std::ranges::stable_sort(invariants, std::greater(), [&](int own) { return uses[own]; });
  return invariants;
}

}  // namespace

LoopBody::LoopBody(const VectorCode& code, int registers) : code_(code) {
  // A longer loop would leave the processor's cache of decoded instructions.
  constexpr int most_turns = 1000;
  const auto size = static_cast<int>(code.code.size());
  const int alive = most_alive(code);
  resident = invariants_by_use(code);
  const int most_copies = std::min((registers + 2) / alive, most_turns / size);
  copies = std::max((most_copies >= 4 ? 4 : most_copies >= 2 ? 2 : 1) / code.vectors, 1);
  // An instruction may need four operands and its result in registers.
  resident.resize(std::clamp(registers - std::max(copies * alive + 1, 5), 0,
                             static_cast<int>(resident.size())));
  uses_.resize(code.code.size() * copies);
  const auto add = [&](int instruction, int copy) {
    for (const int operand : code.code[instruction].operands) {
      if (operand >= 0) uses_[value_of(operand, copy)].push_back(static_cast<int>(turns.size()));
    }
    turns.push_back({instruction, copy});
  };
  for (int i = 0; i < size; ++i) {
    for (int copy = 0; copy < copies && !code.code[i].is_invariant(); ++copy) add(i, copy);
  }
}

int LoopBody::next_use(int value, int turn) const {
  const auto found = std::ranges::upper_bound(uses_[value], turn);
  return found == uses_[value].end() ? never : *found;
}

}  // namespace pixfuse::detail::cpu::jit
