#pragma once

// Where a warp reads, and how it interpolates, compiled into both the CPU back end and the CUDA
// kernels. A place is a column or a row of the source, in fixed point with 16 fraction bits. Pixel
// centres lie at whole numbers.

#include "math/real.hpp"
#include "math/weighted.hpp"

namespace pixfuse::math {

constexpr int place_bits = 16;
constexpr int farthest_place = 1 << 29;

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.

/// Maps each pixel of a warp's result to its place in the source.
struct Mapping {
  enum class Kind : int { affine, projective, maps };

  Kind kind;
  /// The position of the first pixel being made, within the whole result that `matrix` describes.
  int origin_x;
  int origin_y;
  /// The affine matrix, with 32 fraction bits. No place that it gives passes `farthest_place`.
  i64 fixed[6];
  double matrix[9];
};

struct Places {
  i64 x;
  i64 y;
};

/// Rounds a position to the nearest place, with ties to even. NaN becomes a place far before the
/// picture.
PIXFUSE_INLINE i64 place_of(double position) {
  constexpr double shifter = 0x1.8p36;
  position = position > -farthest_place ? position : -farthest_place;
  position = (position < farthest_place ? position : farthest_place) + shifter;
#if defined(__CUDACC_RTC__)
  return __double_as_longlong(position) - __double_as_longlong(shifter);
#else
  return __builtin_bit_cast(i64, position) - __builtin_bit_cast(i64, shifter);
#endif
}

PIXFUSE_INLINE i64 place_of(float position) {
#if defined(__CUDA_ARCH__)
  return __float2ll_rn(fminf(fmaxf(position, -farthest_place), farthest_place) * (1 << place_bits));
#else
  return place_of(double{position});
#endif
}

/// A pixel's places with 32 fraction bits, and the half that rounds them to 16.
PIXFUSE_INLINE Places fine_affine_places(const Mapping& mapping, int x, int y) {
  const i64* const m = mapping.fixed;
  constexpr int half = 1 << 15;
  return {m[0] * x + (m[1] * y + m[2] + half), m[3] * x + (m[4] * y + m[5] + half)};
}

PIXFUSE_INLINE Places affine_places(const Mapping& mapping, int x, int y) {
  const Places fine = fine_affine_places(mapping, x, y);
  return {fine.x >> 16, fine.y >> 16};
}

/// The places of a run of pixels along a row, under a projective matrix. Most GPUs are slow at
/// doubles, so only the middle pixel's place is found in those, and the others' offsets from it in
/// floats. Columns and rows here are those of the whole result.
struct alignas(16) ProjectiveRun {
  static constexpr int length = 64;
  static constexpr int middle_of(int x) { return (x & -length) + length / 2; }

  ProjectiveRun() = default;
  /// The run whose middle is (x, y).
  PIXFUSE_INLINE ProjectiveRun(const double* m, int x, int y) {
    const double scale = 1 / (m[6] * x + (m[7] * y + m[8]));
    const double column = (m[0] * x + (m[1] * y + m[2])) * scale;
    const double row = (m[3] * x + (m[4] * y + m[5])) * scale;
    middle = {place_of(column), place_of(row)};
    const auto narrowed = [](double value) {
      return fabs(value) <= farthest_place ? static_cast<float>(value) : float{farthest_place};
    };
    slope_x = narrowed((m[0] - column * m[6]) * scale) * (1 << place_bits);
    slope_y = narrowed((m[3] - row * m[6]) * scale) * (1 << place_bits);
    bend = narrowed(m[6] * scale);
    constexpr float steepest = 8 << place_bits;
    is_gentle = fabsf(slope_x) <= steepest && fabsf(slope_y) <= steepest &&
                fabsf(bend) <= 0.5F / length && fabs(column) < 0.5 * farthest_place &&
                fabs(row) < 0.5 * farthest_place;
  }

  /// `x` must lie in the run.
  [[nodiscard]] PIXFUSE_INLINE Places at(const double* m, int x, int y) const {
    return is_gentle ? gentle_at(x) : ProjectiveRun(m, x, y).middle;
  }

  [[nodiscard]] PIXFUSE_INLINE Places gentle_at(int x) const {
    const auto steps = static_cast<float>(x - middle_of(x));
    const float reach = moderate_quotient(steps, 1 + steps * bend);
    return {middle.x + static_cast<int>(rintf(slope_x * reach)),
            middle.y + static_cast<int>(rintf(slope_y * reach))};
  }

  Places middle;
  float slope_x;  ///< How far the place moves with each pixel, at the middle.
  float slope_y;
  float bend;  ///< By what share the divisor grows with each pixel.
  /// Whether floats are precise enough. Near the horizon, or where the picture shrinks a lot, they
  /// aren't.
  bool is_gentle;
};

/// The first of the 1, 2 or 4 pixels that a place is interpolated from.
template <int Taps>
PIXFUSE_INLINE int first_tap(i64 place) {
  if constexpr (Taps == 1) return static_cast<int>(rounded_shift(place, place_bits));
  return static_cast<int>(place >> place_bits) - (Taps / 2 - 1);
}

/// The fraction bits of interpolation weights. Narrow weights are for 8-bit taps that alpha doesn't
/// weight, or that are all opaque.
template <bool IsNarrow>
constexpr int tap_bits = IsNarrow ? 11 : 16;

/// Writes the weights of the taps around a place with this fraction. They sum to 2^Bits. Two taps
/// are linear, and four are Keys's cubic with a = -3/4.
template <int Taps, int Bits>
PIXFUSE_INLINE void tap_weights(int fraction, int* weights) {
  if constexpr (Taps == 2) {
    weights[1] = rounded_shift(fraction, place_bits - Bits);
    weights[0] = (1 << Bits) - weights[1];
  } else {
    const u32 t = fraction;
    const u32 rest = (1 << place_bits) - t;
    const auto lobe = [&](u32 near) {
      return -static_cast<int>(rounded_shift(u64{t * rest} * (3 * near), 50 - Bits));
    };
    weights[0] = lobe(rest);
    weights[3] = lobe(t);
    const u64 fall = u64{t * t} * ((9 << place_bits) - 5 * t);
    weights[1] = (1 << Bits) - static_cast<int>(rounded_shift(fall, 50 - Bits));
    weights[2] = (1 << Bits) - weights[0] - weights[1] - weights[3];
  }
}

/// Interpolates one pixel from Taps × Taps pixels. get(column, row, samples) supplies those,
/// counting from the first tap along each axis. Integer sums are exact. Floats are summed along
/// each row, and then down.
template <class T, bool IsNarrow, int Taps, class Get>
PIXFUSE_INLINE void interpolate(int x_fraction, int y_fraction, int slots, int weight_slot,
                                const Get& get, Wide<T>* out) {
  using How = Weighing<T, IsNarrow>;
  using Sum = typename How::Sum;
  constexpr int bits = tap_bits<IsNarrow>;
  const auto weigh = [](int fraction, const auto& value_at) {
    int weights[Taps];
    tap_weights<Taps, bits>(fraction, weights);
    Sum sum = 0;
    if constexpr (How::is_float) {
      const float before = value_at(Taps / 2 - 1);
      const float after = value_at(Taps / 2);
      const float anchor = How::anchor(fraction < 1 << (place_bits - 1) ? before : after);
      PIXFUSE_UNROLL
      for (int i = 0; i < Taps; ++i)
        sum = How::add(sum, static_cast<float>(weights[i]) / (1 << bits), value_at(i), anchor);
      return How::total(sum, anchor);
    } else {
      PIXFUSE_UNROLL
      for (int i = 0; i < Taps; ++i) sum += Sum{weights[i]} * value_at(i);
      return sum;
    }
  };

  if constexpr (sizeof(T) == 1 && !IsNarrow) {
    int least_alpha = 255;
    PIXFUSE_UNROLL
    for (int i = 0; i < Taps * Taps; ++i) {
      int pixel[4] = {};
      get(i % Taps, i / Taps, pixel);
      least_alpha &= weight_slot < 0 ? 255 : pixel[weight_slot];
    }
    if (least_alpha == 255)
      return interpolate<T, true, Taps>(x_fraction, y_fraction, slots, -1, get, out);
  }

  Sum rows[Taps][4] = {};
  PIXFUSE_UNROLL
  for (int row = 0; row < Taps; ++row) {
    typename How::Term terms[Taps][4] = {};
    PIXFUSE_UNROLL
    for (int column = 0; column < Taps; ++column) {
      Wide<T> pixel[4] = {};
      get(column, row, pixel);
      How::terms(pixel, slots, weight_slot, terms[column]);
    }
    PIXFUSE_UNROLL
    for (int s = 0; s < slots; ++s)
      rows[row][s] = weigh(x_fraction, [&](int column) { return terms[column][s]; });
  }
  Sum sums[4] = {};
  PIXFUSE_UNROLL
  for (int s = 0; s < slots; ++s)
    sums[s] = weigh(y_fraction, [&](int row) { return rows[row][s]; });
  How::template samples<T>(sums, slots, weight_slot, {0, 0, 2 * bits, 0, 0}, out);
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace pixfuse::math
