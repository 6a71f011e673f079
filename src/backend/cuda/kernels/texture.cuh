#pragma once

// Writes pixels to an OpenGL texture, through the surface object that CUDA has mapped it to.

#include "backend/cuda/kernels/pixels.cuh"

namespace pixfuse::kernels {

/// Stores a pixel of 1, 2, 4, 8 or 16 bytes in a texture that `texture_plane` describes. A CUDA
/// surface counts columns in bytes.
template <int Bytes>
PIXFUSE_INLINE void write_texel(const Plane& texture, const u32* words, int x, int y) {
  const int column = x * Bytes;
  const int row = static_cast<int>(texture.pixel_stride) + y * static_cast<int>(texture.row_stride);
  const auto surface = reinterpret_cast<unsigned long long>(texture.data);
#if defined(__CUDACC_RTC__)
  if constexpr (Bytes == 1) {
    surf2Dwrite(static_cast<u8>(words[0]), surface, column, row);
  } else if constexpr (Bytes == 2) {
    surf2Dwrite(static_cast<u16>(words[0]), surface, column, row);
  } else if constexpr (Bytes == 4) {
    surf2Dwrite(words[0], surface, column, row);
  } else if constexpr (Bytes == 8) {
    surf2Dwrite(uint2{words[0], words[1]}, surface, column, row);
  } else {
    surf2Dwrite(uint4{words[0], words[1], words[2], words[3]}, surface, column, row);
  }
#else
  fake_gpu::write_surface(surface, words, Bytes, column, row);
#endif
}

template <class Target>
PIXFUSE_INLINE void write_texel(const Plane& texture, const Pixel<Target>& pixel, int x, int y) {
  constexpr int per_word = 4 / Target::sample_bytes;
  u32 words[ceil_div(Target::slots, per_word)] = {};
  PIXFUSE_UNROLL
  for (int s = 0; s < Target::slots; ++s) {
    words[s / per_word] |= static_cast<u32>(math::to_bits(pixel.slot[s]))
                           << (8 * Target::sample_bytes * (s % per_word));
  }
  write_texel<Target::element_bytes>(texture, words, x, y);
}

/// Stores a pixel that lies in shared memory in a texture.
template <class Target>
PIXFUSE_INLINE void copy_texel(const Plane& texture, const u8* pixel, int x, int y) {
  if constexpr (Target::element_bytes < 4) {
    write_texel(texture, pixel_in<Target>(pixel), x, y);
  } else {
    u32 words[Target::element_bytes / 4];
    read_words<Target::element_bytes>(pixel, words);
    write_texel<Target::element_bytes>(texture, words, x, y);
  }
}

}  // namespace pixfuse::kernels
