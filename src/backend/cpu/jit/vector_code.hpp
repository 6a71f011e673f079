#pragma once

// The form between a recipe and machine code: a list of operations on whole vectors, each of which
// is one x86 instruction, or a few. Lanes have 32 bits unless an operation's name says otherwise.

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "backend/cpu/jit/recipe.hpp"

namespace pixfuse::detail::cpu::jit {

inline constexpr int most_vector_bytes = 64;
using VectorBytes = std::array<std::uint8_t, most_vector_bytes>;

enum class VectorOp : std::uint8_t {
  // These two are the same for every pixel. `immediate` is an index.
  constant,
  number,
  // These read a stream.
  load,          ///< From `offset_bytes` past the first pixel, as `store` writes there.
  load_triples,  ///< Sixteen pixels of three bytes, into the start of a 64-byte vector.
  load_widened,  ///< The stream's unsigned integers, of 1 or 2 bytes.
  /// For each four pixels, their 16-byte chunk number `immediate`. See `chunk_start`.
  load_chunks,
  gather,  ///< The word at each lane's offset in bytes.
  // These write their operand to a stream.
  store,         ///< The vector's first `immediate` bytes.
  store_chunks,  ///< Each 16 bytes go to four pixels' chunk number `immediate`, as far as it goes.
  // Floats. `least` and `greatest` give the second operand if either is NaN.
  plus,
  minus,
  times,
  quotient,
  least,
  greatest,
  times_plus,  ///< a × b + c, rounded once.
  square_root,
  round_down,
  choose,  ///< c if a and b satisfy the `Comparison` in `immediate`, and otherwise d.
  to_float,
  truncate,
  to_half,  ///< The bits of the nearest 16-bit float.
  // Integers. Shifts are by `immediate`.
  add,
  subtract,
  multiply,
  minimum,
  maximum,
  shift_left,
  shift_right,
  shift_right_signed,
  shift_right_each,  ///< By the second operand.
  bits_and,
  bits_or,
  bits_xor,
  shuffle,  ///< Picks bytes within each 16, or 0 for an index of 0x80.
  /// Takes the second operand's lane where its bit of `immediate` is set. It needs 32-byte vectors.
  blend,
  permute,  ///< Picks lanes of the second operand, by the first.
  /// Picks lanes of `immediate` bytes from the second and third operands, by the first. It needs
  /// 64-byte vectors, and for single bytes `has_byte_permutes`.
  permute_two,
  /// The second operand's byte where the first's is 128 or more, and otherwise the third's. It
  /// needs 64-byte vectors.
  choose_bytes,
  /// Within each 16 bytes, the first operand's signed lanes and then the second's, saturated to the
  /// `Sample` in `immediate`. The lanes are twice as wide as that.
  narrow,
  // Narrow lanes. Each saturates, and `immediate` is their `Sample`.
  packed_subtract,
  packed_add,
  /// The third operand where the first is at least the second, and otherwise 0.
  packed_choose,
};

/// The values are x86's.
enum class Comparison : std::uint8_t {
  equal = 0,
  less = 1,
  less_equal = 2,
  unordered = 3,
  unequal = 4
};

struct VectorInstruction {
  VectorOp op;
  std::array<int, 4> operands = {-1, -1, -1, -1};
  int immediate = 0;
  int stream = 0;
  int stride_bytes = 0;
  int offset_bytes = 0;

  auto operator<=>(const VectorInstruction&) const =
      default;  // NOLINT(modernize-use-nullptr): none.
  [[nodiscard]] bool is_invariant() const { return op <= VectorOp::number; }
  [[nodiscard]] bool is_store() const {
    return op == VectorOp::store || op == VectorOp::store_chunks;
  }
};

/// The work on one vector of pixels, or a few. Each instruction comes after its operands, and a
/// pixel's stores after its loads, so that the code can run in place.
struct VectorCode {
  std::vector<VectorInstruction> code;
  std::vector<VectorBytes> constants;
  int vector_bytes = 0;
  int pixels = 0;   ///< In a vector.
  int vectors = 1;  ///< How many neighbouring vectors of pixels the code works on.

  [[nodiscard]] int step() const { return pixels * vectors; }
};

/// Where `load_chunks` reads for the four pixels of `group`, counted from a vector's first pixel.
/// The last chunk moves back, so as to end with the vector's last pixel.
inline int chunk_start(int pixels, int stride_bytes, int group, int chunk) {
  return std::min(4 * group * stride_bytes + 16 * chunk, pixels * stride_bytes - 16);
}

VectorCode lower(const Recipe& recipe);

}  // namespace pixfuse::detail::cpu::jit
