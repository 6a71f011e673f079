#pragma once

// The arithmetic of the filters that look for edges, compiled into both the CPU back end and the
// CUDA kernels. It has no branches, so loops over it are vectorised.

#include "math/real.hpp"

namespace pixfuse::math {

/// The factors of a polynomial for 2^t, from that of t^4 down.
constexpr float falloff_factors(int i) {
  return i == 0   ? 0.00958285304F
         : i == 1 ? 0.0559064247F
         : i == 2 ? 0.240240986F
         : i == 3 ? 0.693124193F
                  : 1;
}

/// Returns 2^-exponent, for an exponent that isn't negative. The relative error is within 1e-5, and
/// the result is at least 2^-60, so that the product of two is a normal float.
PIXFUSE_INLINE float falloff(float exponent) {
  // The exponent is clamped by comparing bits, so that NaN is clamped too.
  const u32 bits = to_bits(exponent);
  const u32 most = to_bits(60.0F);
  const float x = from_bits<f32>(static_cast<int>(bits < most ? bits : most));
  const float shifted = to_integer - x;
  const float t = (to_integer - shifted) - x;
  float series = falloff_factors(0);
  PIXFUSE_ALWAYS_UNROLL
  for (int i = 1; i < 5; ++i) series = times_plus(series, t, falloff_factors(i));
  return from_bits<f32>(to_bits(series) +
                        static_cast<int>(static_cast<u32>(to_bits(shifted)) << 23));
}

/// The sums that make one pixel of a bilateral filter. Pixels are floats in the sample's units,
/// with `Colors` channels and then any alpha. If `Weighted`, alpha weights colour.
template <int Colors, bool HasAlpha, bool Weighted>
struct BilateralSums {
  static constexpr int slots = Colors + (HasAlpha ? 1 : 0);
  static constexpr int count = slots + (Weighted ? 2 : 1);

  /// For each slot, the weighted sum of differences from the centre. Then comes the sum of the
  /// weights, and if `Weighted`, the sum of the weights times alpha.
  float sum[count];  // NOLINT(modernize-avoid-c-arrays): NVRTC has no <array>.

  static PIXFUSE_INLINE float likeness(float distance, float color_rate) {
    return falloff(distance * distance * color_rate);
  }

  /// Adds one tap. `unit` is 1 over the sample's full scale, which only weighting by alpha needs.
  PIXFUSE_INLINE void add(const float* centre, const float* pixel, float color_rate,
                          float space_weight, float unit) {
    float rises[slots];  // NOLINT(modernize-avoid-c-arrays)
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s) rises[s] = pixel[s] - centre[s];
    float distance = magnitude(rises[0]);
    PIXFUSE_UNROLL
    for (int c = 1; c < Colors; ++c) distance += magnitude(rises[c]);
    add(rises, likeness(distance, color_rate) * space_weight, pixel[slots - 1] * unit);
  }

  /// `rises` are the tap's differences from the centre, and `alpha` its share of opaque.
  PIXFUSE_INLINE void add(const float* rises, float weight, float alpha) {
    const float color_weight = Weighted ? weight * alpha : weight;
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s)
      sum[s] = times_plus(s < Colors ? color_weight : weight, rises[s], sum[s]);
    sum[slots] += weight;
    if constexpr (Weighted) sum[slots + 1] += color_weight;
  }

  [[nodiscard]] PIXFUSE_INLINE float mean(const float* centre, int slot) const {
    const float weight = sum[slot < Colors ? count - 1 : slots];
    return weight <= 0 ? 0.0F : centre[slot] + sum[slot] / weight;
  }
};

/// Converts a float in the sample's units to a sample, rounding it if samples are integers.
template <class T>
PIXFUSE_INLINE Wide<T> sample_of_level(float level) {
  if constexpr (Traits<T>::is_float) {
    return canonical(level);
  } else {
    return round_to<T>(level);
  }
}

/// The marks that non-maximum suppression gives to Canny's edge pixels. Other pixels get 0.
constexpr int weak_edge = 1;
constexpr int strong_edge = 255;

/// A pixel's gradient, as Sobel's two derivatives. `Value` is int for 8-bit samples, or float.
template <class Value>
struct Slope {
  Value x;
  Value y;

  /// at(x, y) gives the sample at that offset from the pixel, where each is -1, 0 or 1.
  template <class At>
  static PIXFUSE_INLINE Slope of(const At& at) {
    return {(at(1, -1) - at(-1, -1)) + 2 * (at(1, 0) - at(-1, 0)) + (at(1, 1) - at(-1, 1)),
            (at(-1, 1) - at(-1, -1)) + 2 * (at(0, 1) - at(0, -1)) + (at(1, 1) - at(1, -1))};
  }

  static PIXFUSE_INLINE Value size(Value value) { return value < 0 ? -value : value; }

  /// The gradient's strength: |x| + |y|, or x² + y² if `is_squared`.
  [[nodiscard]] PIXFUSE_INLINE Value strength(bool is_squared) const {
    const Value squares = x * x + y * y;
    const Value sizes = size(x) + size(y);
    return is_squared ? squares : sizes;
  }

  /// Returns the pixel's mark: `strong_edge`, `weak_edge` or 0. at(x, y) gives the strength at that
  /// offset from the pixel. An edge is a peak of strength along the gradient's direction, taken to
  /// the nearest 45°. Of two equal neighbours in a row or a column, the first is the peak.
  template <class At>
  [[nodiscard]] PIXFUSE_INLINE int edge(const At& at, Value low, Value high) const {
    constexpr int tan_22 = 13573;  // tan(22.5°) × 2^15. tan(67.5°) is 2 more than tan(22.5°).
    const Value own = at(0, 0);
    const Value left = at(-1, 0);
    const Value right = at(1, 0);
    const Value up = at(0, -1);
    const Value down = at(0, 1);
    const Value up_left = at(-1, -1);
    const Value up_right = at(1, -1);
    const Value down_left = at(-1, 1);
    const Value down_right = at(1, 1);
    const bool is_level = size(y) * 32768 < size(x) * tan_22;
    const bool is_steep = size(y) * 32768 > size(x) * (tan_22 + 65536);
    const bool rises = (x < 0) != (y < 0);
    if constexpr (Value{1} / 2 == 0) {
      // A tie with the second neighbour counts as being 1 above it, which takes fewer comparisons.
      const auto most = [](Value a, Value b) { return a > b ? a : b; };
      const Value level = most(left, right - 1);
      const Value steep = most(up, down - 1);
      const Value rising = most(up_right, down_left);
      const Value falling = most(up_left, down_right);
      const Value bar = is_level ? level : is_steep ? steep : rises ? rising : falling;
      return own > most(bar, low) ? (own > high ? strong_edge : weak_edge) : 0;
    } else {
      const Value before = is_level ? left : is_steep ? up : rises ? up_right : up_left;
      const Value after = is_level ? right : is_steep ? down : rises ? down_left : down_right;
      return mark_between(before, own, after, low, high, is_level, is_steep);
    }
  }

  /// Returns the mark of a strength that lies between two others along the gradient.
  static PIXFUSE_INLINE int mark_between(Value before, Value own, Value after, Value low,
                                         Value high, bool is_level, bool is_steep) {
    const int kind = own > high ? strong_edge : weak_edge;
    const int past_before = own > before ? (own > low ? kind : 0) : 0;
    const int on_a_tie = is_level ? past_before : is_steep ? past_before : 0;
    return own > after ? past_before : own == after ? on_a_tie : 0;
  }
};

}  // namespace pixfuse::math
