#include "backend/cpu/jit/loop_body.hpp"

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

}  // namespace

LoopBody::LoopBody(const VectorCode& code, int registers) : code_(code) {
  // A longer loop would leave the processor's cache of decoded instructions.
  constexpr int most_turns = 1000;
  const auto size = static_cast<int>(code.code.size());
  const int most_copies = std::min((registers + 2) / most_alive(code), most_turns / size);
  copies = most_copies >= 4 ? 4 : most_copies >= 2 ? 2 : 1;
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
