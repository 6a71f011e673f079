#pragma once

// Running sums of bytes down columns, two to a register.

#include "backend/cuda/kernels/machine.cuh"

namespace pixfuse::kernels {

/// A running sum for each byte of `Words` words. Each has 16 bits, which hold up to 257 rows. Only
/// bytes 1 and 3 of a word are extracted. The sums of bytes 0 and 2 are what is left when those of
/// bytes 1 and 3 are taken from the sum of whole words.
template <int Words>
struct ByteSums {
  u32 whole[Words] = {};
  u32 odd[Words] = {};

  static PIXFUSE_INLINE u32 odd_bytes(u32 word) { return __byte_perm(word, 0, 0x4341); }

  template <int Sign>
  PIXFUSE_INLINE void add(const u8* row) {
    u32 words[Words];
    read_words<4 * Words>(row, words);
    add<Sign>(words);
  }

  template <int Sign>
  PIXFUSE_INLINE void add(const u32* words) {
    PIXFUSE_UNROLL
    for (int w = 0; w < Words; ++w) {
      whole[w] = Sign > 0 ? whole[w] + words[w] : whole[w] - words[w];
      odd[w] = Sign > 0 ? odd[w] + odd_bytes(words[w]) : odd[w] - odd_bytes(words[w]);
    }
  }

  /// A word that has the sum of byte `index`: in its low half for bytes 0 and 1 of a word, and in
  /// its high half for bytes 2 and 3.
  [[nodiscard]] PIXFUSE_INLINE u32 holding(int index) const {
    return index % 2 == 1 ? odd[index / 4] : whole[index / 4] - odd[index / 4] * 256;
  }
};

}  // namespace pixfuse::kernels
