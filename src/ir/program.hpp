#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <pixfuse/format.hpp>

#include "math/real.hpp"

namespace pixfuse::detail {

/// Names the instruction whose result it is.
using Value = int;
inline constexpr Value no_value = -1;

/// The slot whose `fetch` is the float 1 inside the picture, and 0 outside.
inline constexpr int presence_slot = -1;

/// Each instruction yields one sample of its type for each pixel, rounded and saturated. The types
/// are u8, u16, s16 and f32. math/sample.hpp and math/real.hpp have the arithmetic.
/// Shuffling channels takes no instruction: it is the order of a program's outputs.
enum class Opcode {
  input,     ///< The source's sample in slot `immediate`.
  other,     ///< The sample in slot `immediate` of the stage's other picture.
  constant,  ///< `immediate`.
  number,    ///< The item's run-time number at the index `immediate`.
  x,
  y,
  width,
  height,
  /// Slot `immediate` of any pixel of `picture`, or 0 past a constant border. The operands are its
  /// column and row, or absent for 0.
  fetch,
  lookup,    ///< An 8-bit operand's entry in the stage's lookup `immediate`.
  mix,       ///< A row of a colour matrix: three operands by `weights`, which sum to 2^15.
  average,   ///< The mean of three operands, truncated.
  subtract,  ///< The first operand less the second.
  distance,  ///< How far apart two operands are.
  above,     ///< The second operand where the first is above run-time number `immediate`, else 0.
  premultiply,    ///< Colour, the first operand, times alpha, the second.
  unpremultiply,  ///< Colour over alpha, or 0 where alpha is 0 or less.
  convert,        ///< The operand in another type, full scale to full scale.
  widen,          ///< An integer as a float, unscaled.
  round,          ///< The reverse.
  pack,           ///< A float as the bits of the 16-bit float whose `Sample` is `immediate`.
  unpack,         ///< The reverse.
  real,           ///< The `math::Function` that is `immediate`.
};

struct Instruction {
  Opcode opcode;
  Sample type;
  std::array<Value, 3> operands = {no_value, no_value, no_value};
  std::int32_t immediate = 0;  ///< An integer, or the bits of a float, as `type` has it.
  std::array<std::int32_t, 3> weights = {};
  /// While planning, the picture that an `input` or a `fetch` reads. In a stage, an index into
  /// those that it fetches from.
  int picture = 0;
  math::Reach reach = math::Reach::absolute;
  math::Edge edge = math::Edge::replicate;
  auto operator<=>(const Instruction&) const = default;  // NOLINT(modernize-use-nullptr): none.

  [[nodiscard]] bool takes_run_time_number() const {
    return opcode == Opcode::number || opcode == Opcode::above;
  }
  /// About how many machine instructions it is.
  [[nodiscard]] int cost() const;
  /// Whether it depends on where the pixel lies, or on the picture's size.
  [[nodiscard]] bool reads_position() const {
    return (opcode >= Opcode::x && opcode <= Opcode::height) || reach != math::Reach::absolute;
  }
};

/// Turns one pixel's samples into another's. Operands come before their uses.
struct Program {
  std::vector<Instruction> code;
  std::vector<Value> outputs;  ///< One for each slot of the resulting pixel.
  bool is_identity = false;    ///< Whether the result is the input, slot for slot.
  bool reads_position = false;

  bool operator==(const Program&) const = default;

  [[nodiscard]] int cost() const;
  [[nodiscard]] bool has(Opcode opcode) const;
};

/// A number as an immediate: the nearest float, or an integer, which it must already be.
std::int32_t encode_immediate(double number, Sample type);

/// The program with the value of each run-time number in place of its index, ready to be run.
Program with_numbers(Program program, std::span<const std::int32_t> numbers);

/// Which instructions the outputs depend on.
std::vector<bool> needed_by(std::span<const Instruction> code, std::span<const Value> outputs);

/// Which instructions give the same for every pixel.
std::vector<bool> uniform_in(std::span<const Instruction> code);

/// The program with these outputs, without the instructions that they don't need.
Program extract(std::span<const Instruction> code, std::vector<Value> outputs, int input_slots);

/// For a `mix` of an 8-bit input's own samples, the weight of each slot. Back ends have routines
/// for that which don't unpack the pixels first.
std::optional<std::array<int, 4>> weights_by_slot(const Program& program, const Instruction& mix);

/// What a program does to one sample, if it does the same to each of several, apart from the
/// others.
std::optional<Program> program_for_each_sample(const Program& program, int input_slots);

}  // namespace pixfuse::detail
