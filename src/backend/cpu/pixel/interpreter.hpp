#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <pixfuse/view.hpp>

#include "backend/cpu/pixel/blocks.hpp"
#include "backend/cpu/pixel/routine_runner.hpp"
#include "base/buffer.hpp"
#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

struct Position {
  std::int64_t x;
  std::int64_t y;
};

/// Runs a pixel program from one view to another. What has no machine code is interpreted a block
/// of pixels at a time, with an array of samples for each value. Only one thread may use an
/// interpreter.
class Interpreter {
 public:
  /// `program` is one of the stage's programs. If `target` is null, only `evaluate` may be called.
  Interpreter(const Program& program, const BoundStage& bound, const View& source,
              const View* target);

  /// Runs the program on `count` pixels along a row. Each block is read before it is written.
  /// `image_y` is the row's number in the stage's window. It differs from `from.y` and `to.y` if
  /// the views hold only a strip.
  void run(Position from, Position to, std::int64_t count, std::int64_t image_y = 0);

  [[nodiscard]] std::size_t block_pixels() const { return setup_->block_pixels; }
  /// Runs the program on up to a block of pixels, and returns an array for each output slot. The
  /// arrays are valid until the next call.
  Arrays evaluate(Position from, std::int64_t image_y, std::size_t count);

 private:
  [[nodiscard]] std::byte* block(std::size_t place) const {
    return memory_.data() + place * setup_->block_bytes;
  }
  /// Whether rows are only copied, forwards or backwards, which takes no memory.
  [[nodiscard]] bool only_copies() const;
  [[nodiscard]] Arrays slots_from(std::size_t place) const;
  [[nodiscard]] std::int32_t number_for(const CompiledPart::Number& number) const;
  void set_numbers_by_slot(std::size_t index, const CompiledPart::Number& number);
  void run_compiled(Position from, Position to, std::int64_t image_y, std::size_t count);
  void interpret(Position from, std::int64_t image_y, std::size_t count);
  void compute(Value value, Position at, std::size_t count);
  void find_positions(Opcode axis, Position at, std::size_t count, float* positions) const;
  Arrays load(const View& view, const SideLayout& side, Position from, std::size_t count,
              const Arrays& slots);
  void store(const Arrays& slots, Position to, std::size_t count);

  std::shared_ptr<const ProgramSetup> setup_;
  const BoundStage& bound_;
  // These are gray if the program is run on samples.
  View source_;
  View target_;
  View other_;
  Buffer memory_;                 // The blocks, and then `values_`.
  std::span<std::byte*> values_;  // Where each value's samples are.
  std::optional<RoutineRunner> runner_;
};

}  // namespace pixfuse::detail::cpu
