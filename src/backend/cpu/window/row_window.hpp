#pragma once

#include <array>
#include <cstddef>

#include "math/sample.hpp"

namespace pixfuse::detail::cpu {

/// The 3×3 gray samples around a centre, indexed by column and row from -1 to 1. The arithmetic in
/// src/math can inline only what is compiled for no particular SIMD target, so this lies outside
/// Highway's namespaces.
template <class T, class Value>
struct RowWindow {
  std::array<const T*, 3> rows;
  std::ptrdiff_t centre = 0;

  PIXFUSE_INLINE Value operator()(int x, int y) const { return rows[y + 1][centre + x]; }
};

}  // namespace pixfuse::detail::cpu
