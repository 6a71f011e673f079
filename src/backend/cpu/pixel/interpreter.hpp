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
/// array that holds one sample for each pixel of the block. For one thread's use.
class Interpreter {
 public:
  /// Runs one of the stage's programs. Without a target it can only `evaluate`.
  Interpreter(const Program& program, const BoundStage& bound, const View& source,
              const View* target);

  /// Converts `count` pixels along a row. A block is read before it is written. `image_y` is the
  /// row's number in the stage's window, which differs from its rows in the views if those hold
  /// only a strip.
  void run(Position from, Position to, std::int64_t count, std::int64_t image_y = 0);

  [[nodiscard]] std::size_t block_pixels() const { return block_pixels_; }
  /// The results for up to a block of pixels. They last until the next call.
  Arrays evaluate(Position from, std::int64_t image_y, std::size_t count);

 private:
  struct Side {
    explicit Side(const View* pixels);

    View view;
    bool dense = false;
    bool mirrored = false;
    bool is_sample_array = false;
    bool has_interleaved_slots = false;
    Arrays slots{};  ///< Room for a block of each slot, where the side is read.
  };

  void work_on_samples(const Program& each_sample);
  void find_leading_mix();
  void assign_registers(bool streams);
  void compute(Value value, Position at, std::size_t count);
  Arrays load(const Side& side, Position from, std::size_t count);
  void store(const Arrays& slots, Position to, std::size_t count);

  Program program_;
  const BoundStage& bound_;
  std::vector<bool> uniform_;  ///< Such registers are filled once.
  bool reads_source_;
  Side source_;
  Side target_;
  std::optional<Side> other_;
  std::optional<Shuffle> shuffle_;
  /// More than 1 where a row's samples are all treated alike, as if they were gray pixels.
  int items_per_pixel_ = 1;
  /// The program starts with this mix of the source's pixels, and reads nothing else of them.
  Value leading_mix_ = no_value;
  std::array<std::int32_t, 3> leading_weights_{};
  /// The last instruction's result is the whole output, and goes straight to the target.
  bool writes_directly_;
  std::size_t block_pixels_;
  Buffer memory_;

  std::byte* staging_ = nullptr;  ///< Room for a block of interleaved pixels.
  std::vector<std::byte*> registers_;
};

}  // namespace pixfuse::detail::cpu
