#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <pixfuse/format.hpp>

namespace pixfuse::detail {

/// Names the instruction whose result it is.
using Value = int;
inline constexpr Value no_value = -1;

/// Each instruction yields one sample of its type for each pixel, rounded and saturated.
/// plan/sample_math.hpp has the arithmetic. Shuffling channels takes no instruction: it is the
/// order of a program's outputs.
enum class Opcode {
  input,          ///< The input's sample in slot `immediate`.
  other,          ///< The same, of the stage's named input.
  constant,       ///< `immediate`.
  mix,            ///< A row of a colour matrix: three operands by `weights`, which sum to 2^15.
  average,        ///< The mean of three operands, truncated.
  subtract,       ///< The first operand less the second.
  distance,       ///< How far apart two operands are.
  above,          ///< The second operand where the first is above `immediate`, else 0.
  convert,        ///< The operand in another type, full scale to full scale.
  premultiply,    ///< Colour, the first operand, times alpha, the second.
  unpremultiply,  ///< Colour over alpha, or 0 where alpha is 0 or less.
};

struct Instruction {
  Opcode opcode;
  Sample type;
  std::array<Value, 3> operands = {no_value, no_value, no_value};
  std::int32_t immediate = 0;  ///< An integer, or the bits of a float, as `type` has it.
  std::array<std::int32_t, 3> weights = {};

  bool operator==(const Instruction&) const = default;
};

/// Turns one pixel's samples into another's. Operands come before their uses.
struct Program {
  std::vector<Instruction> code;
  std::vector<Value> outputs;  ///< One for each slot of the resulting pixel.
  bool is_identity = false;    ///< Whether the result is the input, slot for slot.

  bool operator==(const Program&) const = default;
};

/// A number as an immediate: the nearest float, or an integer, which it must already be.
std::int32_t encode_immediate(double number, Sample type);

/// For a `mix` of an 8-bit input's own samples, the weight of each slot. Back ends have routines
/// for that which don't unpack the pixels first.
std::optional<std::array<int, 4>> weights_by_slot(const Program& program, const Instruction& mix);

/// What a program does to one sample, if it does the same to each of several, apart from the
/// others.
std::optional<Program> program_for_each_sample(const Program& program, int input_slots);

/// Appends instructions, and infers their types.
class ProgramBuilder {
 public:
  ProgramBuilder() = default;
  explicit ProgramBuilder(std::vector<Instruction> code) : code_(std::move(code)) {}

  Value input(int slot, Sample type);
  Value other(int slot, Sample type);
  Value constant(double number, Sample type);
  Value mix(const std::array<Value, 3>& values, const std::array<std::int32_t, 3>& weights);
  Value average(const std::array<Value, 3>& values);
  Value subtract(Value from, Value amount);
  Value distance(Value a, Value b);
  Value above(Value value, double level, Value result);
  Value convert(Value value, Sample type);
  Value premultiply(Value color, Value alpha);
  Value unpremultiply(Value color, Value alpha);

  [[nodiscard]] Sample type_of(Value value) const { return code_[value].type; }

  /// The program with these outputs, without the instructions that they don't need.
  [[nodiscard]] Program finish(std::vector<Value> outputs, int input_slots) const;

 private:
  Value append(const Instruction& instruction);

  std::vector<Instruction> code_;
};

}  // namespace pixfuse::detail
