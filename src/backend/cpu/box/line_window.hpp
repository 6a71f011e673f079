#pragma once

#include <cstdint>
#include <vector>

#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

struct WindowMember {
  std::int32_t position;  ///< One of the positions that show it, which may lie past an edge.
  std::int32_t times;
};

/// The distinct pixels in the window at `centre` of a line of `count`. A border's constant counts
/// as one pixel.
std::vector<WindowMember> window_members(std::int32_t centre, std::int32_t count, int radius,
                                         math::Edge border);

}  // namespace pixfuse::detail::cpu
