#pragma once

// The arithmetic of a resize that matches Pillow's. Four taps of one sample are gathered in a word,
// and weighed in three instructions: two for the high 16 bits of their weights, and one for the low
// 8.

#include "backend/cuda/resample/resample.cuh"

namespace pixfuse::kernels {

struct PillowSum {
  int high = 0;
  int low = 0;

  /// Half of a level, which rounds a sum. A sum may start with it, but not by default: NVRTC 13
  /// gives a default that isn't 0 only to the first row of a two-dimensional array.
  static constexpr int half = 1 << 21;

  [[nodiscard]] PIXFUSE_INLINE int total() const { return high * 256 + low; }
  /// The level that a total gives once `half` is in it. It is still to be saturated.
  static PIXFUSE_INLINE int level_of(int total) { return total >> 22; }
};

/// Four neighbouring weights of a line. Those past its last tap are 0.
class PillowWeights {
 public:
  PillowWeights() = default;
  PIXFUSE_INLINE PillowWeights(const AxisLine& line, int first, int taps) {
    int weights[4];
    PIXFUSE_UNROLL
    for (int k = 0; k < 4; ++k) weights[k] = first + k < taps ? line.weight(first + k) : 0;
    // The low byte counts as signed, so the high part is rounded.
    high_[0] = __byte_perm(weights[0] + 128, weights[1] + 128, 0x6521);
    high_[1] = __byte_perm(weights[2] + 128, weights[3] + 128, 0x6521);
    low_ = __byte_perm(__byte_perm(weights[0], weights[1], 0x0040),
                       __byte_perm(weights[2], weights[3], 0x0040), 0x5410);
  }

  PIXFUSE_INLINE void add(u32 taps, PillowSum& sum) const {
    sum.high = weigh_bytes<true>(high_[1], taps, weigh_bytes<false>(high_[0], taps, sum.high));
    sum.low = weigh_four_bytes(low_, taps, sum.low);
  }

 private:
  u32 high_[2];
  u32 low_;
};

/// Gathers one slot of four interleaved pixels in a word.
template <int Slots>
PIXFUSE_INLINE u32 gather_slot(const u32* words, int slot) {
  u32 gathered = words[0];
  PIXFUSE_UNROLL
  for (int w = 1; w < Slots; ++w) {
    u32 selector = 0;
    PIXFUSE_UNROLL
    for (int p = 0; p < 4; ++p) {
      const int byte = p * Slots + slot;
      selector |= (byte / 4 == w ? 4 + byte % 4 : w == 1 ? byte % 4 : p) << (4 * p);
    }
    gathered = __byte_perm(gathered, words[w], selector);
  }
  return gathered;
}

}  // namespace pixfuse::kernels
