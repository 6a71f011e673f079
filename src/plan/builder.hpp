#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "ir/program.hpp"

namespace pixfuse::detail {

/// The pictures that some values read, whether they read their position, and what they cost.
struct Reads {
  std::vector<int> streamed;  ///< Pictures that are read at the pixel being made.
  std::vector<int> fetched;
  bool position = false;
  int cost = 0;

  [[nodiscard]] std::size_t pictures() const { return streamed.size() + fetched.size(); }
};

/// The index of a run-time number that is encoded in a sample's own type. `Planner::level` makes
/// it.
struct Level {
  int index;
};

/// Gathers a whole pipeline's instructions, and infers their types. An instruction that is asked
/// for twice is made once.
class ProgramBuilder {
 public:
  Value input(int picture, int slot, Sample type);
  Value constant(double number, Sample type);
  /// The run-time number at this index, as a float.
  Value number(int index);
  /// `x`, `y`, `width` or `height`.
  Value position(Opcode which);
  /// Reads the picture and slot of the value `input`, at the pixel that `reach`, `x` and `y` give.
  Value fetch(Value input, math::Reach reach, math::Edge edge, Value x, Value y);
  /// The float 1 where a `fetch` with these arguments would read inside the picture, else 0.
  Value presence(Value input, math::Reach reach, Value x, Value y);
  Value mix(const std::array<Value, 3>& values, const std::array<std::int32_t, 3>& weights);
  Value average(const std::array<Value, 3>& values);
  Value subtract(Value from, Value amount);
  Value distance(Value a, Value b);
  /// `result` where the value is above the level, else 0.
  Value above(Value value, Level level, Value result);
  Value premultiply(Value color, Value alpha);
  Value unpremultiply(Value color, Value alpha);
  Value convert(Value value, Sample type);
  Value widen(Value value);
  Value round(Value value, Sample type);
  Value pack(Value value, Sample half);
  Value unpack(Value bits, Sample half);
  Value real(math::Function function, Value a, Value b = no_value, Value c = no_value);

  /// Returns copies of the values in which each `input` reads rename(picture) in place of its
  /// picture.
  std::vector<Value> with_inputs(std::vector<Value> values, const std::function<int(int)>& rename);

  [[nodiscard]] std::span<const Instruction> code() const { return code_; }
  [[nodiscard]] Sample type_of(Value value) const { return code_[value].type; }
  [[nodiscard]] Reads reads_of(std::span<const Value> values) const;

 private:
  Value append(const Instruction& instruction);
  // If `value` is an `opcode` instruction whose operand has this type, returns that operand.
  // Otherwise returns `no_value`.
  [[nodiscard]] Value undo(Value value, Opcode opcode, Sample type) const;

  std::vector<Instruction> code_;
  std::map<Instruction, Value> known_;
};

}  // namespace pixfuse::detail
