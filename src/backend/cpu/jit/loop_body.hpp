#pragma once

#include <vector>

#include "backend/cpu/jit/vector_code.hpp"

namespace pixfuse::detail::cpu::jit {

/// One instruction of a loop's body, for one of the vectors that a turn of the loop makes.
struct Turn {
  int instruction;
  int copy;
};

/// The order of work in a loop's body. Several copies of the code are interleaved, so that the
/// processor has other work at hand while one waits for a result.
class LoopBody {
 public:
  LoopBody(const VectorCode& code, int registers);

  /// Names a copy's result. All copies share the invariant vectors.
  [[nodiscard]] int value_of(int instruction, int copy) const {
    return instruction * copies + (code_.code[instruction].is_invariant() ? 0 : copy);
  }
  /// The first turn after `turn` that reads a value, or `never`.
  [[nodiscard]] int next_use(int value, int turn) const;

  static constexpr int never = INT32_MAX;
  int copies = 1;
  std::vector<Turn> turns;
  /// The invariant instructions whose vectors keep a register for the whole loop. Reading one from
  /// memory takes a place among the processor's loads from those that wait for pixels.
  std::vector<int> resident;

 private:
  const VectorCode& code_;
  std::vector<std::vector<int>> uses_;
};

}  // namespace pixfuse::detail::cpu::jit
