#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <pixfuse/format.hpp>

#include "base/memo.hpp"
#include "math/real.hpp"

namespace pixfuse::detail {

/// A value in a program: the index of the instruction that computes it.
using Value = int;
inline constexpr Value no_value = -1;

/// A `fetch` of this slot reads no sample. It gives the float 1 inside the picture, and 0 outside.
inline constexpr int presence_slot = -1;

/// Each instruction yields one sample of its type for each pixel, rounded and saturated. The types
/// are u8, u16, s16 and f32. math/sample.hpp and math/real.hpp have the arithmetic.
/// Shuffling channels takes no instruction: it is the order of a program's outputs.
enum class Opcode {
  input,     ///< The source's sample in slot `immediate`.
  other,     ///< The sample in slot `immediate` of the stage's other picture.
  constant,  ///< The value in `immediate`.
  number,    ///< The item's run-time number at the index `immediate`.
  x,
  y,
  width,
  height,
  /// The sample in slot `immediate` of any pixel of `picture`, or 0 past a constant border. The
  /// operands are that pixel's column and row, measured as `reach` says. An absent operand is 0.
  fetch,
  lookup,    ///< An 8-bit operand's entry in the stage's lookup `immediate`.
  mix,       ///< A row of a colour matrix: three operands times `weights`, which sum to 2^15.
  average,   ///< The mean of three operands, truncated.
  subtract,  ///< The first operand less the second.
  distance,  ///< How far apart two operands are.
  above,     ///< The second operand where the first is above run-time number `immediate`, else 0.
  premultiply,    ///< Colour, the first operand, times alpha, the second.
  unpremultiply,  ///< Colour divided by alpha, or 0 where alpha is 0 or less.
  convert,        ///< The operand in another type, full scale to full scale.
  widen,          ///< An integer as a float, unscaled.
  round,          ///< A float rounded to an integer, unscaled.
  pack,           ///< A float as the bits of the 16-bit float whose `Sample` is `immediate`.
  unpack,         ///< The float that a 16-bit float's bits stand for. `immediate` is as for `pack`.
  real,           ///< The `math::Function` that `immediate` names, applied to floats.
};

struct Instruction {
  Opcode opcode;
  Sample type;
  std::array<Value, 3> operands = {no_value, no_value, no_value};
  std::int32_t immediate = 0;  ///< An integer, or the bits of a float if `type` is f32.
  std::array<std::int32_t, 3> weights = {};
  /// During planning, the `PictureId` that an `input` or a `fetch` reads. In a finished stage, an
  /// index into `Stage::fetched`.
  int picture = 0;
  math::Reach reach = math::Reach::absolute;
  math::Edge edge = math::Edge::replicate;
  auto operator<=>(const Instruction&) const = default;  // NOLINT(modernize-use-nullptr): none.

  [[nodiscard]] bool takes_run_time_number() const {
    return opcode == Opcode::number || opcode == Opcode::above;
  }
  /// Roughly how many machine instructions this instruction takes for each pixel.
  [[nodiscard]] int cost() const;
  /// Whether the result depends on where the pixel lies, or on the picture's size.
  [[nodiscard]] bool reads_position() const {
    return (opcode >= Opcode::x && opcode <= Opcode::height) || reach != math::Reach::absolute;
  }
};

/// A pixel program, which computes one pixel's samples from another's. Each instruction comes after
/// its operands.
struct Program {
  std::vector<Instruction> code;
  std::vector<Value> outputs;  ///< One for each slot of the resulting pixel.
  bool is_identity = false;    ///< Whether the result is the input, slot for slot.
  bool reads_position = false;
  /// What the CPU back end has worked out about running the program, which must then not change.
  Memo setups = {};

  bool operator==(const Program& other) const;

  [[nodiscard]] int cost() const;
  [[nodiscard]] bool has(Opcode opcode) const;
};

/// Encodes a number as an instruction's `immediate`. For f32 that is the bits of the nearest finite
/// float. For an integer type the number must already be whole.
std::int32_t encode_immediate(double number, Sample type);

/// The program with the value of each run-time number in place of its index, ready to be run.
Program with_numbers(Program program, std::span<const std::int32_t> numbers);

/// For each instruction, whether any of the outputs depends on it.
std::vector<bool> needed_by(std::span<const Instruction> code, std::span<const Value> outputs);

/// For each instruction, whether its result is the same for every pixel.
std::vector<bool> uniform_in(std::span<const Instruction> code);

/// Makes a program with these outputs, leaving out the instructions that they don't need.
Program extract(std::span<const Instruction> code, std::vector<Value> outputs, int input_slots);

/// If `mix` is a `mix` instruction on an 8-bit source's own samples, returns the weight of each
/// slot. Back ends have routines for that case which don't unpack the pixels first.
std::optional<std::array<int, 4>> weights_by_slot(const Program& program, const Instruction& mix);

/// If a program makes the output in `slot` from that slot's samples just as it makes the first from
/// the first's, returns the counterpart of each value that the first output depends on. Other
/// entries are `no_value`. Any two values that `may_differ` marks count as counterparts.
std::optional<std::vector<Value>> twins_in_slot(const Program& program, int slot,
                                                const std::vector<bool>& may_differ);

/// If a program treats each of several slots in the same way, and independently of the others,
/// returns what it does to one sample as a program for one slot.
std::optional<Program> program_for_each_sample(const Program& program, int input_slots);

}  // namespace pixfuse::detail
