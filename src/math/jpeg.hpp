#pragma once

// What libjpeg does to colours and coefficients, on either side of the DCT. Kernels compile this
// too, so it is C++17 for NVRTC's sake.

#include "math/dct.hpp"

namespace pixfuse::math::jpeg {

/// A colour after the JFIF matrix, which has 16 bits of fraction.
struct Ycbcr {
  PIXFUSE_INLINE Ycbcr(int r, int g, int b)
      : luma((19595 * r + 38470 * g + 7471 * b + (1 << 15)) >> 16),
        cb((32768 * b - 11059 * r - 21709 * g + chroma_bias) >> 16),
        cr((32768 * r - 27439 * g - 5329 * b + chroma_bias) >> 16) {}

  static constexpr int chroma_bias = (128 << 16) + (1 << 15) - 1;
  u32 luma;
  u32 cb;
  u32 cr;
};

/// A colour after the inverse of the JFIF matrix. Its levels are still to be saturated.
struct Rgb {
  PIXFUSE_INLINE Rgb(int luma, int cb, int cr)
      : red(luma + ((91881 * (cr - 128) + (1 << 15)) >> 16)),
        green(luma + (((1 << 15) - 22554 * (cb - 128) - 46802 * (cr - 128)) >> 16)),
        blue(luma + ((116130 * (cb - 128) + (1 << 15)) >> 16)) {}

  int red;
  int green;
  int blue;
};

/// The mean of 2×2 samples of chroma, whose rounding alternates with the result's column.
PIXFUSE_INLINE int halved_chroma(int sum, int column) {
  return (sum + 1 + (column & 1)) >> 2;
}

/// Chroma at the pixel in `column`. Each sum is 3 times the nearer row's sample plus the farther
/// row's: `nearer` in the nearest column of chroma, and `farther` in the next nearest.
PIXFUSE_INLINE int doubled_chroma(int nearer, int farther, int column) {
  return (3 * nearer + farther + 8 - (column & 1)) >> 4;
}

/// A component's table has 64 quantisation steps, along the rows of a block, and then the bits of
/// the float 1 / (8 × step) for each. Chroma's table follows luma's.
constexpr int step_table_words = 128;

/// Takes one of a block's columns, whose rows have been through `forward_dct`, through the rest of
/// that, the quantisation and the first half of `inverse_dct`. `table` points to the column's top
/// step.
template <int Step>
PIXFUSE_INLINE void requantize_column(u32* line, const int* table) {
  forward_dct<Step, 15>(line);
  PIXFUSE_ALWAYS_UNROLL
  for (int y = 0; y < 8; ++y) {
    // The forward transform leaves its results 8 times too large. They are below 2^15, so the
    // added half keeps a quotient farther from any integer than the floats can err.
    const int frequency = static_cast<int>(line[y * Step]);
    const int step = table[8 * y];
    const int dividend = (frequency < 0 ? -frequency : frequency) + 4 * step;
    const int level =
        static_cast<int>((static_cast<float>(dividend) + 0.5F) * from_bits<f32>(table[64 + 8 * y]));
    line[y * Step] = (frequency < 0 ? -level : level) * step;
  }
  inverse_dct<8, Step, 11>(line, 0);
}

}  // namespace pixfuse::math::jpeg
