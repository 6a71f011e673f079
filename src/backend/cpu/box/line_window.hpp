#pragma once

#include <cstdint>
#include <vector>

#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

/// A pixel that appears in a window, and how many times the border makes it appear there.
struct WindowMember {
  std::int32_t position;  ///< One position at which the pixel appears. It may lie past an edge.
  std::int32_t times;
};

/// The distinct pixels in the window around position `centre` of a line of `count` pixels. A
/// border's constant counts as one pixel.
std::vector<WindowMember> window_members(std::int32_t centre, std::int32_t count, int radius,
                                         math::Edge border);

}  // namespace pixfuse::detail::cpu
