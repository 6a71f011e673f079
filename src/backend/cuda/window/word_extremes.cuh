#pragma once

// The comparisons of erosion and dilation, on samples that are packed into words.

#include "backend/cuda/kernels/machine.cuh"
#include "math/rank.hpp"

namespace pixfuse::kernels {

/// The running minimum of each sample in `Words` words, or the maximum if `Spec::is_greatest`.
template <class Spec, int Words>
class WordExtremes {
  using T = typename Spec::Work::Sample;

 public:
  WordExtremes() = default;

  /// Starts from these words. 8-bit samples are compared as the high bytes of 16-bit halves, so the
  /// first `Words` keys serve the odd bytes, and the rest serve the even ones. Other sample types
  /// never read the rest.
  PIXFUSE_INLINE explicit WordExtremes(const u32* words) {
    PIXFUSE_UNROLL
    for (int w = 0; w < Words; ++w) {
      key_[w] = ordered(words[w]);
      key_[Words + w] = words[w] << 8;
    }
  }

  /// Reads the words from an address that is aligned to `widest_access(4 * Words)`.
  static PIXFUSE_INLINE WordExtremes at(const u8* address) {
    u32 words[Words];
    read_words<4 * Words>(address, words);
    return WordExtremes(words);
  }

  PIXFUSE_INLINE void take(const WordExtremes& other) {
    PIXFUSE_UNROLL
    for (int k = 0; k < 2 * Words; ++k) key_[k] = best(key_[k], other.key_[k]);
  }

  PIXFUSE_INLINE void get(u32* words) const {
    PIXFUSE_UNROLL
    for (int w = 0; w < Words; ++w)
      words[w] = sizeof(T) == 1 ? __byte_perm(key_[Words + w], key_[w], 0x7351) : ordered(key_[w]);
  }

  PIXFUSE_INLINE void write(u8* address) const {
    u32 words[Words];
    get(words);
    write_words<4 * Words>(words, address);
  }

  /// The extreme of two keys. Unless samples are floats, each 16-bit half is compared on its own.
  static PIXFUSE_INLINE u32 best(u32 a, u32 b) {
    if constexpr (sizeof(T) == 4) {
      return Spec::is_greatest ? greater<int>(a, b) : lesser<int>(a, b);
    } else {
      return Spec::is_greatest ? HalvesOrder::high(a, b) : HalvesOrder::low(a, b);
    }
  }

  /// Turns a word of samples into a key that sorts as they do. It is its own inverse.
  static PIXFUSE_INLINE u32 ordered(u32 word) {
    if constexpr (sizeof(T) == 4) {
      return math::float_order(static_cast<int>(word));
    } else {
      return math::Traits<T>::lowest < 0 ? word ^ 0x80008000 : word;
    }
  }

 private:
  u32 key_[2 * Words];
};

}  // namespace pixfuse::kernels
