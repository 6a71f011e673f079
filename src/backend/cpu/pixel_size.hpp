#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "math/sample.hpp"

namespace pixfuse::detail::cpu {

template <std::ptrdiff_t Bytes>
using PixelSize = std::integral_constant<std::ptrdiff_t, Bytes>;

/// Calls visit(size) with the pixel's size as a compile-time constant, so that the compiler inlines
/// each `memcpy` of a pixel.
template <class Visit>
void visit_pixel_size(std::size_t bytes, const Visit& visit) {
  switch (bytes) {
    case 1: return visit(PixelSize<1>());
    case 2: return visit(PixelSize<2>());
    case 3: return visit(PixelSize<3>());
    case 4: return visit(PixelSize<4>());
    case 6: return visit(PixelSize<6>());
    case 8: return visit(PixelSize<8>());
    case 12: return visit(PixelSize<12>());
    case 24: return visit(PixelSize<24>());
    case 32: return visit(PixelSize<32>());
    default: return visit(PixelSize<16>());
  }
}

// Copies the pixel at from(i) to pixel i of `to`. A pixel of three bytes is copied as four if the
// next copy overwrites the fourth, and if it is among the first `roomy_count`, which have a
// readable byte after them.
template <class Size, class From>
PIXFUSE_INLINE void gather_pixels(Size size, std::int32_t count, std::int32_t roomy_count,
                                  const From from, std::byte* to) {
  std::int32_t i = 0;
  if constexpr (size == 3) {
    for (const std::int32_t end = std::min(roomy_count, count - 1); i < end; ++i)
      std::memcpy(to + i * size, from(i), 4);
  }
  for (; i < count; ++i) std::memcpy(to + i * size, from(i), size);
}

}  // namespace pixfuse::detail::cpu
