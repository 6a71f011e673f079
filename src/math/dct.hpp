#pragma once

// The integer DCTs that libjpeg calls "islow", and its reduced inverse ones. They are the Loeffler,
// Ligtenberg and Moschytz factorisation, with constants that have 13 bits of fraction. The first
// pass keeps two bits of fraction for the second. Sums are unsigned, so that any input is defined.
// Kernels compile this too, so it is C++17 for NVRTC's sake.

#include "math/sample.hpp"

namespace pixfuse::math::jpeg {

PIXFUSE_INLINE u32 shifted(u32 sum, int shift) {
  return static_cast<u32>(static_cast<int>(sum) >> shift);
}

/// Notes whether any of a block's numbers lies outside -2^bits to 2^bits - 1.
template <int Bits>
struct RangeCheck {
  PIXFUSE_INLINE void add(u32 value) { merged |= value + (1U << Bits); }
  [[nodiscard]] PIXFUSE_INLINE bool fails() const { return merged >> (Bits + 1) != 0; }

  u32 merged = 0;
};

/// The four products that both directions make of the odd frequencies, or of the differences.
struct OddPart {
  PIXFUSE_INLINE OddPart(u32 a, u32 b, u32 c, u32 d) {
    const u32 all = (a + b + c + d) * 9633;
    const u32 outer = (a + d) * 7373;
    const u32 inner = (b + c) * 20995;
    const u32 with_a = all - (a + c) * 16069;
    const u32 with_d = all - (b + d) * 3196;
    of_a = a * 2446 - outer + with_a;
    of_b = b * 16819 - inner + with_d;
    of_c = c * 25172 - inner + with_a;
    of_d = d * 12299 - outer + with_d;
  }

  u32 of_a;
  u32 of_b;
  u32 of_c;
  u32 of_d;
};

/// Turns 8 frequencies, `Step` apart, into `Side` samples in the first of their places. The results
/// are divided by 2^`Shift`, and `offset` is added to each.
template <int Side, int Step, int Shift>
PIXFUSE_INLINE void inverse_dct(u32* line, u32 offset) {
  constexpr int extra_bits = Side == 8 ? 0 : Side == 4 ? 1 : 2;
  constexpr int shift = Shift + extra_bits;
  const auto at = [&](int frequency) { return line[frequency * Step]; };
  const u32 level = (at(0) << (13 + extra_bits)) + (offset << shift) + (1U << (shift - 1));
  const auto store = [&](int place, u32 even, u32 odd) {
    line[place * Step] = shifted(even + odd, shift);
    line[(Side - 1 - place) * Step] = shifted(even - odd, shift);
  };
  if constexpr (Side == 8) {
    const u32 shared = (at(2) + at(6)) * 4433;
    const u32 outer = shared + at(2) * 6270;
    const u32 inner = shared - at(6) * 15137;
    const u32 sum = level + (at(4) << 13);
    const u32 difference = level - (at(4) << 13);
    const OddPart odd(at(7), at(5), at(3), at(1));
    store(0, sum + outer, odd.of_d);
    store(1, difference + inner, odd.of_c);
    store(2, difference - inner, odd.of_b);
    store(3, sum - outer, odd.of_a);
  } else if constexpr (Side == 4) {
    const u32 even = at(2) * 15137 - at(6) * 6270;
    const u32 outer = at(1) * 20995 + at(3) * 7373 - at(5) * 4926 - at(7) * 4176;
    const u32 inner = at(1) * 8697 - at(3) * 17799 + at(5) * 11893 - at(7) * 1730;
    store(0, level + even, outer);
    store(1, level - even, inner);
  } else {
    store(0, level, at(1) * 29692 - at(3) * 10426 + at(5) * 6967 - at(7) * 5906);
  }
}

/// Turns 8 samples, `Step` apart, into frequencies, which are divided by 2^`Shift`.
template <int Step, int Shift>
PIXFUSE_INLINE void forward_dct(u32* line) {
  const auto sum = [&](int place) { return line[place * Step] + line[(7 - place) * Step]; };
  const auto difference = [&](int place) { return line[place * Step] - line[(7 - place) * Step]; };
  const auto store = [&](int frequency, u32 value) {
    line[frequency * Step] = shifted(value + (1U << (Shift - 1)), Shift);
  };
  const u32 outer_sum = sum(0) + sum(3);
  const u32 inner_sum = sum(1) + sum(2);
  const u32 outer = sum(0) - sum(3);
  const u32 inner = sum(1) - sum(2);
  const u32 shared = (outer + inner) * 4433;
  const OddPart odd(difference(3), difference(2), difference(1), difference(0));
  store(0, (outer_sum + inner_sum) << 13);
  store(4, (outer_sum - inner_sum) << 13);
  store(2, shared + outer * 6270);
  store(6, shared - inner * 15137);
  store(7, odd.of_a);
  store(5, odd.of_b);
  store(3, odd.of_c);
  store(1, odd.of_d);
}

}  // namespace pixfuse::math::jpeg
