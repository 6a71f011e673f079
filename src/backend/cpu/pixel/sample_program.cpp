#include "backend/cpu/pixel/sample_program.hpp"

#include <algorithm>
#include <vector>

namespace pixfuse::detail::cpu {

std::optional<SampleProgram> SampleProgram::of(const Program& given, int slots) {
  if (std::optional<Program> alike = program_for_each_sample(given, slots))
    return SampleProgram{std::move(*alike), slots};
  if (slots == 1 || std::ssize(given.outputs) != slots || given.reads_position) return std::nullopt;
  const Instruction& last = given.code[given.outputs.back()];
  const bool keeps_last = slots == 4 && last.opcode == Opcode::input && last.immediate == 3;

  const std::vector<bool> is_uniform = uniform_in(given.code);
  std::map<Value, std::array<Value, 4>> differing;
  for (int slot = 1; slot < (keeps_last ? 3 : slots); ++slot) {
    const std::optional<std::vector<Value>> twins = twins_in_slot(given, slot, is_uniform);
    if (!twins) return std::nullopt;
    for (Value i = 0; const Value twin : *twins) {
      if (is_uniform[i] && twin != no_value && twin != i)
        differing.try_emplace(i, std::array{i, i, i, i}).first->second[slot] = twin;
      ++i;
    }
  }

  // The other slots' values are outputs for a moment, so that they are kept and renamed.
  std::vector<Value> kept{given.outputs[0]};
  for (const auto& [first, values] : differing)
    kept.insert(kept.end(), values.begin(), values.end());
  SampleProgram made{extract(given.code, std::move(kept), 1), slots, keeps_last};
  std::vector<Value>& outputs = made.program.outputs;
  for (auto values = outputs.begin() + 1; values != outputs.end(); values += 4)
    std::copy_n(values, 4, made.by_slot[*values].begin());
  outputs.resize(1);
  return made;
}

}  // namespace pixfuse::detail::cpu
