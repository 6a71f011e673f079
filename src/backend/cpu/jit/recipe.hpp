#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ir/program.hpp"

namespace pixfuse::detail::cpu::jit {

/// Where an `input` instruction of a recipe finds its samples. A stream is an array that the
/// routine walks along: a row of pixels, or a block of one value's samples.
struct Access {
  int stream;
  int stride_bytes;  ///< From one pixel to the next. It must satisfy `is_usable_stride`.
  int offset_bytes;  ///< From the pixel's start to the sample.

  bool operator==(const Access&) const = default;
};

constexpr bool is_usable_stride(std::ptrdiff_t bytes) {
  return bytes > 0 && (bytes <= 4 || bytes == 6 || bytes == 8 || bytes == 12 || bytes == 16);
}

/// Values of one type that are stored to a stream, interleaved.
struct Output {
  int stream;
  std::vector<Value> values;

  bool operator==(const Output&) const = default;
};

inline constexpr int in_numbers = -1;

/// All that a routine's machine code depends on. It holds no number of the item's own, so one
/// routine serves all items.
struct Recipe {
  /// Instructions as in a `Program`, but for these:
  ///
  /// - An `input`'s `immediate` is an index into `accesses`.
  /// - A `number`'s, and that of `above`, is the index of one of the routine's numbers. In a packed
  ///   recipe, that of `above` is the least level that passes, and the next is 0 if none does.
  /// - A `number` whose first weight is 1 has one of the routine's numbers for each phase.
  /// - The `picture` of a `fetch` or a `lookup` is the stream that points to its table. A `fetch`'s
  ///   `immediate` is the first of four numbers: the table's last column and row, and its strides.
  ///   If it reads bytes, its first weight is their slot.
  /// - A `lookup` whose `picture` is `in_numbers` has its table in four numbers, from `immediate`
  /// on.
  std::vector<Instruction> code;
  std::vector<Access> accesses;
  std::vector<Output> outputs;
  int number_count = 0;
  int vector_bytes = 0;
  /// If set, each lane is as wide as a sample, and otherwise it has 32 bits. Every instruction must
  /// then satisfy `can_pack`, and every stream be an array of samples.
  bool is_packed = false;
  /// If this isn't 0, the last of each so many of the output's samples is that of the first access.
  int kept_period = 0;
  /// How many vectors pass before the lanes stand for the same channels again, where the routine's
  /// pixels are really the samples of interleaved ones.
  int phases = 1;

  bool operator==(const Recipe&) const = default;
};

/// Whether a recipe may have an instruction that computes from operands of `operand_type`. A
/// `fetch` must also read a whole picture of floats, or of four bytes to a pixel.
bool can_compile(const Instruction& instruction, Sample operand_type);
bool can_pack(const Instruction& instruction);

}  // namespace pixfuse::detail::cpu::jit
