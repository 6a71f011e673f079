#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "ir/program.hpp"

namespace pixfuse::detail {

/// What some values depend on.
struct Reads {
  std::vector<int> streamed;  ///< Pictures that are read at the pixel being made.
  std::vector<int> fetched;
  bool position = false;
  int cost = 0;

  [[nodiscard]] std::size_t pictures() const { return streamed.size() + fetched.size(); }
};

/// A run-time number in a sample's own type, which `Planner::level` makes.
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
  /// The slot that `input` reads, at another pixel.
  Value fetch(Value input, math::Reach reach, math::Edge edge, Value x, Value y);
  /// The float 1 where that pixel lies inside the picture, else 0.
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

  /// The same values, with each `input` reading rename(picture) instead of its picture.
  std::vector<Value> with_inputs(std::vector<Value> values, const std::function<int(int)>& rename);

  [[nodiscard]] std::span<const Instruction> code() const { return code_; }
  [[nodiscard]] Sample type_of(Value value) const { return code_[value].type; }
  [[nodiscard]] Reads reads_of(std::span<const Value> values) const;

 private:
  Value append(const Instruction& instruction);
  // The operand of `value`, if that has this opcode and the operand this type.
  [[nodiscard]] Value undo(Value value, Opcode opcode, Sample type) const;

  std::vector<Instruction> code_;
  std::map<Instruction, Value> known_;
};

}  // namespace pixfuse::detail
