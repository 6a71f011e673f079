#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "backend/cpu/jit/recipe.hpp"

namespace pixfuse::detail::cpu::jit {

/// A recipe's machine code. Any number of threads may run it, each with a frame of its own.
///
/// A frame is aligned to 64 bytes. It has a `FrameHead`, then a 64-byte vector for each number, and
/// then the routine's own room.
class Routine {
 public:
  static constexpr int most_streams = 31;

  struct alignas(64) FrameHead {
    std::size_t pixels;  ///< How many to make: a multiple of `step`, and not 0.
    std::array<const void*, most_streams> streams;
  };

  /// Returns the routine for a recipe, from a cache or newly made. It is null if the system refuses
  /// to run code that was made at run time.
  static std::shared_ptr<const Routine> of(const Recipe& recipe);

  void (*run)(FrameHead* frame) = nullptr;
  std::size_t step = 0;  ///< The pixels that one turn of its loop makes.
  std::size_t frame_bytes = 0;
  std::shared_ptr<void> memory;  ///< Holds the code.
};

/// The size of the vectors that routines should use, which follows Highway's choice of instruction
/// set. It is 0 if no code can be made for that.
int routine_vector_bytes();
/// Whether routines with 64-byte vectors may hold a lookup in registers. Call it only for those.
bool has_byte_permutes();

}  // namespace pixfuse::detail::cpu::jit
