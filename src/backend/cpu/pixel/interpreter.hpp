#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <pixfuse/view.hpp>

#include "backend/cpu/pixel/blocks.hpp"
#include "backend/cpu/pixel/shuffle.hpp"
#include "base/buffer.hpp"
#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

struct Position {
  std::int64_t x;
  std::int64_t y;
};

/// Runs a pixel program from one view to another, a block of pixels at a time. Each register is an
/// array that holds one sample for each pixel of the block. Only one thread may use an interpreter.
class Interpreter {
 public:
  /// `program` is one of the stage's programs. If `target` is null, only `evaluate` may be called.
  Interpreter(const Program& program, const BoundStage& bound, const View& source,
              const View* target);

  /// Runs the program on `count` pixels along a row. Each block is read before it is written.
  /// `image_y` is the row's number in the stage's window. It differs from `from.y` and `to.y` if
  /// the views hold only a strip.
  void run(Position from, Position to, std::int64_t count, std::int64_t image_y = 0);

  [[nodiscard]] std::size_t block_pixels() const { return block_pixels_; }
  /// Runs the program on up to a block of pixels, and returns an array for each output slot. The
  /// arrays are valid until the next call.
  Arrays evaluate(Position from, std::int64_t image_y, std::size_t count);

 private:
  /// A view that the program reads or writes, and what is known of its layout.
  struct Side {
    explicit Side(const View* pixels);

    View view;
    bool dense = false;
    bool mirrored = false;
    bool is_sample_array = false;
    bool has_interleaved_slots = false;
    Arrays slots{};  ///< Room for a block of each slot. The target has none.
  };

  void work_on_samples(const Program& each_sample);
  void find_leading_mix();
  void assign_registers(bool streams);
  void compute(Value value, Position at, std::size_t count);
  Arrays load(const Side& side, Position from, std::size_t count);
  void store(const Arrays& slots, Position to, std::size_t count);

  Program program_;
  const BoundStage& bound_;
  /// Which values are the same for every pixel. Their registers are filled only once.
  std::vector<bool> uniform_;
  bool reads_source_;
  Side source_;
  Side target_;
  std::optional<Side> other_;
  std::optional<Shuffle> shuffle_;
  /// The number of slots, if the program treats all slots alike, so that a row's samples can be run
  /// as gray pixels. Otherwise 1.
  int items_per_pixel_ = 1;
  /// Set if this `mix` is the only instruction that uses the source's samples. It is then computed
  /// straight from the interleaved pixels.
  Value leading_mix_ = no_value;
  std::array<std::int32_t, 3> leading_weights_{};
  /// Whether the last instruction's result is the whole output, and goes straight to the target.
  bool writes_directly_;
  std::size_t block_pixels_;
  Buffer memory_;

  std::byte* staging_ = nullptr;  ///< Room for a block of interleaved pixels.
  std::vector<std::byte*> registers_;
};

}  // namespace pixfuse::detail::cpu
