#pragma once

// The arithmetic of weighted sums of pixels, compiled into both the CPU back end and the CUDA
// kernels. A term is a value that a weight multiplies. Each sample becomes a term; a sum down a
// column becomes a term of the sum across; and the last sum becomes a sample.
//
// Narrow sums have 16-bit weights and terms. plan/weights.cpp chooses them only if their worst case
// fits 32 bits. Other integer sums are wide: terms have 29 bits and weights at most 28 fraction
// bits, so that the sums fit 64.

#include "math/sample.hpp"

namespace pixfuse::math {

/// Where the binary point lies in the sums of an integer filter.
struct Scaling {
  /// The fraction bits of the weights down the columns.
  int down_bits;
  /// The fraction bits that a sum down a column keeps, unless the column has translucent pixels.
  int fraction_bits;
  /// The fraction bits of the last sum's weights. It may be negative.
  int last_bits;
  /// The offset that is added to a float result.
  float real_offset;
  /// The offset that is added to an integer result, with `fraction_bits + last_bits` fraction bits.
  i64 offset;
};

/// The fraction bits of a wide term, which make an integer sample 29 bits long.
template <class T>
constexpr int term_bits = sizeof(T) == 1 ? 21 : 13;

/// Does the job of `std::conditional`, which NVRTC lacks.
template <bool Condition, class Yes, class No>
struct Choose {
  using Type = Yes;
};
template <class Yes, class No>
struct Choose<false, Yes, No> {
  using Type = No;
};

/// Divides by 2^bits, and rounds halves up.
template <class Sum>
PIXFUSE_INLINE Sum rounded_shift(Sum sum, int bits) {
  return (sum + (Sum{1} << bits >> 1)) >> bits;
}

/// The operations of a weighted sum of samples of type `T`. Narrow sums are for 8-bit samples that
/// alpha doesn't weight. They fit 32 bits, and give the results that wide sums would with the same
/// weights. Where a function takes `weight_slot`, that is alpha's slot if colour is weighted by it,
/// and otherwise -1.
template <class T, bool IsNarrow>
struct Weighing {
  static constexpr bool is_float = Traits<T>::is_float;
  using Term = Wide<T>;
  using Sum = typename Choose<is_float || IsNarrow, Term, i64>::Type;

  static PIXFUSE_INLINE Term term(Wide<T> sample) {
    if constexpr (is_float || IsNarrow) {
      return sample;
    } else {
      return sample * (1 << term_bits<T>);
    }
  }

  /// The term of a colour sample weighted by alpha: colour times alpha's share of full scale. For
  /// opaque colour it is exactly `term(color)`.
  static PIXFUSE_INLINE Term term(Wide<T> color, Wide<T> alpha) {
    if constexpr (is_float) {
      return weighted_term(color, alpha);
    } else if constexpr (sizeof(T) == 1) {
      // This is the 16-bit formula below, done in 32 bits: for bytes, its `reciprocal` is 8224 ×
      // (2^11 + 2^-5).
      const int product = color * (alpha * 8224);
      return product + rounded_shift(product, 16);
    } else {
      constexpr int bits = Traits<T>::lowest < 0 ? 30 : 32;
      constexpr int reciprocal = ((i64{1} << bits) - 1) / Traits<T>::full;
      using Product = typename Choose<(Traits<T>::lowest < 0), int, u32>::Type;
      const Product product = static_cast<Product>(color) * static_cast<Product>(alpha);
      return static_cast<int>(rounded_shift(i64{product} * reciprocal, bits - term_bits<T>));
    }
  }

  static PIXFUSE_INLINE void terms(const Wide<T>* pixel, int slots, int weight_slot, Term* out) {
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s)
      out[s] =
          weight_slot < 0 || s == weight_slot ? term(pixel[s]) : term(pixel[s], pixel[weight_slot]);
  }

  /// Floats are averaged as their differences from one tap, the anchor, so that a flat area keeps
  /// its exact value. Returns the anchor for that tap's term: 0 for integers, and for a term that
  /// isn't finite.
  static PIXFUSE_INLINE Term anchor(Term term) {
    if constexpr (is_float) {
      return (to_bits(term) & 0x7f800000) == 0x7f800000 ? 0.0F : term;
    } else {
      return 0;
    }
  }

  /// Adds one tap to a sum. A float whose weight is 0 adds nothing, even if it isn't finite.
  static PIXFUSE_INLINE Sum add(Sum sum, Term weight, Term term, Term anchor) {
    if constexpr (is_float) {
      return weight == 0 ? sum : sum + weight * (term - anchor);
    } else if constexpr (IsNarrow) {
      return sum + weight * term;
    } else {
      return add_wide_product(sum, weight, term);
    }
  }

  static PIXFUSE_INLINE Sum total(Sum sum, Term anchor) {
    if constexpr (is_float) {
      return anchor + sum;
    } else {
      return sum;
    }
  }

  /// Turns the total down a column into a term of the sum across. A wide sum rounds an opaque
  /// column as a narrow sum does, so that an opaque alpha channel changes no byte.
  static PIXFUSE_INLINE Term column_term(Sum sum, const Scaling& scaling, bool is_opaque) {
    if constexpr (is_float) {
      return sum;
    } else if constexpr (IsNarrow) {
      return rounded_shift(sum, scaling.down_bits - scaling.fraction_bits);
    } else {
      const int fine = static_cast<int>(sum >> scaling.down_bits);
      const int dropped = term_bits<T> - scaling.fraction_bits;
      return is_opaque ? rounded_shift(fine, dropped) * (1 << dropped) : fine;
    }
  }

  static PIXFUSE_INLINE void column_terms(const Sum* sums, int slots, int weight_slot,
                                          const Scaling& scaling, Term* out) {
    bool is_opaque = true;
    if constexpr (!is_float && !IsNarrow) {
      is_opaque = weight_slot < 0 || sums[weight_slot] == i64{term(Traits<T>::full)}
                                                              << scaling.down_bits;
    }
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) out[s] = column_term(sums[s], scaling, is_opaque);
  }

  /// Whether a convolution's weights are so large that its result may not fit an int.
  static PIXFUSE_INLINE bool may_overflow(const Scaling& scaling) {
    return !is_float && !IsNarrow && scaling.last_bits + term_bits<T> < 30;
  }

  /// Clamps a sum that may overflow to one that `sample` can take, and that still saturates.
  static PIXFUSE_INLINE Sum within_an_int(Sum sum, const Scaling& scaling) {
    if constexpr (!is_float && !IsNarrow) {
      if (!may_overflow(scaling)) return sum;
      const i64 most = i64{1} << (30 + scaling.last_bits + term_bits<T>);
      return sum > most ? most : sum < -most ? -most : sum;
    } else {
      return sum;
    }
  }

  /// Turns the last sum into a sample: adds the offset, rounds and saturates.
  template <class Result>
  static PIXFUSE_INLINE Wide<Result> sample(Sum sum, const Scaling& scaling) {
    if constexpr (is_float) {
      return canonical(sum + scaling.real_offset);
    } else if constexpr (IsNarrow) {
      return saturate<Result>(rounded_shift(sum + static_cast<int>(scaling.offset),
                                            scaling.fraction_bits + scaling.last_bits));
    } else {
      const i64 offset = scaling.offset * (1 << (term_bits<T> - scaling.fraction_bits));
      return saturate<Result>(
          static_cast<int>(rounded_shift(sum + offset, term_bits<T> + scaling.last_bits)));
    }
  }

  template <class Result>
  static PIXFUSE_INLINE void samples(const Sum* sums, int slots, int weight_slot,
                                     const Scaling& scaling, Wide<Result>* out) {
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) {
      out[s] = weight_slot < 0 || s == weight_slot
                   ? sample<Result>(sums[s], scaling)
                   : over_alpha(sums[s], sums[weight_slot], scaling.last_bits);
    }
  }

 private:
  // Divides a sum of colour weighted by alpha by the sum of alpha.
  static PIXFUSE_INLINE Wide<T> over_alpha(Sum color, Sum alpha, int bits) {
    if constexpr (is_float) {
      return unpremultiply<T>(color + 0.0F, alpha);
    } else {
      // This has no branches, so that the compiler shares the reciprocal among a pixel's colours.
      const i64 weight = alpha >> bits;
      const i64 divisor = weight > 0 ? weight : 1;
      i64 sum = i64{color >> bits} * Traits<T>::full;
      sum = sum < divisor * Traits<T>::full ? sum : divisor * Traits<T>::full;
      sum = sum > divisor * Traits<T>::lowest ? sum : divisor * Traits<T>::lowest;
      const int mean = rounded_mean<T>(sum, divisor, 1 / static_cast<float>(divisor));
      return weight > 0 ? mean : 0;
    }
  }
};

}  // namespace pixfuse::math
