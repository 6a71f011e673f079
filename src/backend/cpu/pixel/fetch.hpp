#pragma once

// The `fetch` and `lookup` instructions, which read at addresses that differ from pixel to pixel.

#include <cstddef>
#include <cstdint>

#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

/// A `fetch` instruction to run for `count` pixels along a row, starting at (x, y).
struct Fetch {
  const Instruction& instruction;
  const PlacedView& picture;
  int x;
  int y;
  std::size_t count;
  // The instruction's two operands, with a number for each pixel. Null stands for zeros.
  const float* columns;
  const float* rows;
  bool is_uniform;  ///< Whether `columns` and `rows` each hold one number throughout.
};

void fetch(const Fetch& request, std::byte* result);

/// Replaces each 8-bit sample with its entry in the lookup. `result` may be the same array as
/// `samples`.
void look_up(const Lookup& lookup, const std::byte* samples, std::size_t count, std::byte* result);

}  // namespace pixfuse::detail::cpu
