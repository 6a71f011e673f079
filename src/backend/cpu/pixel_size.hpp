#pragma once

#include <cstddef>
#include <type_traits>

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
    default: return visit(PixelSize<16>());
  }
}

}  // namespace pixfuse::detail::cpu
