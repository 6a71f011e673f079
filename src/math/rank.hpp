#pragma once

// Ordering samples and finding medians, compiled into both the CPU back end and the CUDA kernels.

#include "math/sample.hpp"

namespace pixfuse::math {

/// Turns a float's bits into an integer that sorts as the float does, and is its own inverse. -0
/// comes before 0, and a NaN lies past the infinity of its sign.
PIXFUSE_INLINE int float_order(int bits) {
  return bits ^ (bits >> 31 & 0x7fffffff);
}

/// A sample as a signed integer that sorts as the sample does. `from_key` is the inverse.
template <class T>
PIXFUSE_INLINE int key_of(Wide<T> sample) {
  return Traits<T>::is_float ? float_order(to_bits(sample)) : to_bits(sample);
}

template <class T>
PIXFUSE_INLINE Wide<T> from_key(int key) {
  return from_bits<T>(Traits<T>::is_float ? float_order(key) : key);
}

/// Packs a sample's key and its place in a tile into one number, which sorts by the key first.
PIXFUSE_INLINE u64 ranked_sample(int key, int x, int y) {
  return u64{static_cast<u32>(key) ^ 0x80000000U} << 32 | static_cast<u32>(y << 16 | x);
}

/// The index of a `ranked_sample`'s place, in a tile whose rows are `pitch` apart.
PIXFUSE_INLINE u32 ranked_place(u64 sample, int pitch) {
  return (static_cast<u32>(sample) >> 16) * pitch + (static_cast<u32>(sample) & 0xffff);
}

/// Slides a window down column `x` of a tile, and calls emit(y, key) with each median. `sorted` has
/// the tile's `ranked_sample`s in order, and `ranks` has each place's index in `sorted`. For each
/// row, the samples that enter and leave are compared with the previous median, and a walk along
/// `sorted` leads from that median to the new one.
template <class Emit>
PIXFUSE_INLINE void walk_medians(const u64* sorted, const u32* ranks, int pitch, int side, int x,
                                 int rows, const Emit& emit) {
  const int half = side * side / 2;
  u32 pivot = 0;
  int below = 0;
  for (int y = 0; y < rows; ++y) {
    if (y > 0) {
      const u32* const leaving = ranks + (y - 1) * pitch + x;
      const u32* const entering = leaving + side * pitch;
      for (int i = 0; i < side; ++i)
        below += (entering[i] < pivot ? 1 : 0) - (leaving[i] < pivot ? 1 : 0);
    }
    const auto holds = [&](u32 rank) {
      const auto place = static_cast<u32>(sorted[rank]);
      const u32 column = (place & 0xffff) - x;
      const u32 row = (place >> 16) - y;
      return (column > row ? column : row) < static_cast<u32>(side) ? 1 : 0;
    };
    while (below > half) below -= holds(--pivot);
    while (below + holds(pivot) <= half) below += holds(pivot++);
    emit(y, static_cast<int>(static_cast<u32>(sorted[pivot] >> 32) ^ 0x80000000U));
  }
}

}  // namespace pixfuse::math
