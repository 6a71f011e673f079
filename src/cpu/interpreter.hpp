#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <pixfuse/view.hpp>

#include "core/buffer.hpp"
#include "cpu/blocks.hpp"
#include "plan/program.hpp"

namespace pixfuse::detail::cpu {

struct Position {
  std::int64_t x;
  std::int64_t y;
};

/// Runs a pixel program from one view to another, a block of pixels at a time. Each register is an
/// array that holds one sample for each pixel of the block. For one thread's use.
class Interpreter {
 public:
  Interpreter(const Program& program, const View& source, const View& target);

  /// Converts `count` pixels along a row. A block is read before it is written.
  void run(Position from, Position to, std::int64_t count);

 private:
  struct Side {
    View view;
    bool dense;
    bool is_sample_array;
  };

  Arrays load(Position from, std::size_t count);
  void store(const Arrays& slots, Position to, std::size_t count);

  const Program& program_;
  Side source_;
  Side target_;
  std::size_t block_pixels_;
  Buffer memory_;
  Arrays input_slots_{};
  std::byte* staging_;  // Room for a block of interleaved pixels.
  std::vector<std::byte*> registers_;
};

}  // namespace pixfuse::detail::cpu
