#pragma once

// The instructions that read at places which differ from pixel to pixel.

#include <cstddef>
#include <cstdint>

#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

/// A `fetch` for `count` pixels from (x, y) on.
struct Fetch {
  const Instruction& instruction;
  const PlacedView& picture;
  int x;
  int y;
  std::size_t count;
  // Each may be null, for 0.
  const float* columns;
  const float* rows;
  bool is_uniform;  ///< Whether each of the two holds one number throughout.
};

void fetch(const Fetch& job, std::byte* result);

/// The result may lie exactly on the samples.
void look_up(const Lookup& lookup, const std::byte* samples, std::size_t count, std::byte* result);

}  // namespace pixfuse::detail::cpu
