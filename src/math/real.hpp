#pragma once

// The pixel program's functions of floats, compiled into both the CPU back end and the CUDA
// kernels. They are made of correctly rounded operations alone, so every device gives the same
// bits, and they have no branches, so loops over them are vectorised.

#include "math/sample.hpp"

#if !defined(__CUDACC_RTC__)
#include <cmath>
#endif

/// Calls X(name, number of operands) for each function that a pixel program can use.
// clang-format off
#define PIXFUSE_REAL_FUNCTIONS(X)                                                              \
  X(plus, 2) X(minus, 2) X(times, 2) X(quotient, 2) X(least, 2) X(greatest, 2) X(less, 2)      \
  X(less_equal, 2) X(equal, 2) X(choose, 3) X(round_down, 1) X(magnitude, 1) X(square_root, 1) \
  X(times_plus, 3) X(canonical, 1) X(rough_inverse_cube_root, 1) X(rough_inverse_fourth_root, 1) \
  X(rough_inverse_fifth_root, 1) X(scatter, 3) X(binary_exp, 1) X(binary_log, 1) X(power, 2)   \
  X(sine, 1) X(cosine, 1) X(angle, 2) X(remainder_of, 2)
// clang-format on

namespace pixfuse::math {

enum class Function : int {
#define PIXFUSE_NAME(name, operands) name,
  PIXFUSE_REAL_FUNCTIONS(PIXFUSE_NAME)
#undef PIXFUSE_NAME
};

/// Whether a function takes dozens of machine instructions.
constexpr bool is_costly(Function function) {
  return function >= Function::binary_exp;
}

constexpr int float_infinity_bits = 0x7f800000;
constexpr int float_nan_bits = 0x7fc00000;
constexpr float pi = 3.14159265358979F;

PIXFUSE_INLINE float plus(float a, float b) {
  return a + b;
}
PIXFUSE_INLINE float minus(float a, float b) {
  return a - b;
}
PIXFUSE_INLINE float times(float a, float b) {
  return a * b;
}
PIXFUSE_INLINE float quotient(float a, float b) {
  return a / b;
}

/// `least` and `greatest` return `a` if either argument is NaN.
PIXFUSE_INLINE float least(float a, float b) {
  return b < a ? b : a;
}
PIXFUSE_INLINE float greatest(float a, float b) {
  return b > a ? b : a;
}
PIXFUSE_INLINE float less(float a, float b) {
  return a < b ? 1.0F : 0.0F;
}
PIXFUSE_INLINE float less_equal(float a, float b) {
  return a <= b ? 1.0F : 0.0F;
}
PIXFUSE_INLINE float equal(float a, float b) {
  return a == b ? 1.0F : 0.0F;
}
PIXFUSE_INLINE float choose(float condition, float yes, float no) {
  return condition != 0 ? yes : no;
}
PIXFUSE_INLINE float round_down(float value) {
  return floorf(value);
}
PIXFUSE_INLINE float magnitude(float value) {
  return fabsf(value);
}
PIXFUSE_INLINE bool is_finite(float value) {
  return fabsf(value) < from_bits<f32>(float_infinity_bits);
}
PIXFUSE_INLINE float square_root(float value) {
  return sqrtf(value);
}

/// a / b, for sizes from 2^-24 to 2^24, or an `a` of 0. A GPU then needs no branch for extremes.
PIXFUSE_INLINE float moderate_quotient(float a, float b) {
#if defined(__CUDA_ARCH__)
  float rough;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(b));
  const float inverse = fmaf(fmaf(-b, rough, 1), rough, rough);
  const float estimate = a * inverse;
  return fmaf(fmaf(-b, estimate, a), inverse, estimate);
#else
  return a / b;
#endif
}

// These three are quicker on a GPU than the functions that they stand for. They take only whole
// numbers below 2^24, and no divisor of 0.

PIXFUSE_INLINE float least_of_wholes(float a, float b) {
  return fminf(a, b);
}
PIXFUSE_INLINE float greatest_of_wholes(float a, float b) {
  return fmaxf(a, b);
}
PIXFUSE_INLINE float quotient_of_wholes(float a, float b) {
  return moderate_quotient(a, b);
}

/// a × b + c, rounded once.
PIXFUSE_INLINE float times_plus(float a, float b, float c) {
#if defined(__CUDA_ARCH__)
  return fmaf(a, b, c);
#elif defined(__FP_FAST_FMAF)
  // Unoptimised code would call the C library for plain fmaf, and MinGW's rounds twice.
  return __builtin_fmaf(a, b, c);
#else
  // The product is exact in a double. If the sum isn't, it is moved to its odd neighbour, after
  // which rounding it again gives the right float.
  const double product = static_cast<double>(a) * b;
  const double sum = product + c;
  const double part = sum - product;
  const double lost = (product - (sum - part)) + (c - part);
  const auto bits = __builtin_bit_cast(u64, sum);
  const double lost_size = sum < 0 ? -lost : lost;
  const u64 odd = lost_size > 0 ? bits | 1 : lost_size < 0 ? (bits - 1) | 1 : bits;
  return static_cast<float>(__builtin_bit_cast(double, odd));
#endif
}

/// The two integers of a rough inverse root: its bits are `start` less `factor` times the high half
/// of the base's bits, which are nearly a logarithm.
struct RoughRoot {
  explicit constexpr RoughRoot(int degree)
      : factor((65536 + degree / 2) / degree), start(0x3f800000 + 0x3f80 * factor) {}

  int factor;
  int start;
};

/// `base` to the power of -1 / Degree, up to 9% too great, and exact for 1. A base that isn't a
/// normal positive float gives a meaningless number, which for a NaN may differ between devices.
template <int Degree>
PIXFUSE_INLINE float rough_inverse_root(float base) {
  constexpr RoughRoot how(Degree);
  return from_bits<f32>(static_cast<int>(static_cast<u32>(how.start) -
                                         static_cast<u32>((to_bits(base) >> 16) * how.factor)));
}
PIXFUSE_INLINE float rough_inverse_cube_root(float base) {
  return rough_inverse_root<3>(base);
}
PIXFUSE_INLINE float rough_inverse_fourth_root(float base) {
  return rough_inverse_root<4>(base);
}
PIXFUSE_INLINE float rough_inverse_fifth_root(float base) {
  return rough_inverse_root<5>(base);
}

/// A hash in which each bit of the result depends on every bit of the argument.
PIXFUSE_INLINE u32 stir(u32 bits) {
  bits = (bits ^ bits >> 16) * 0x7feb352dU;
  bits = (bits ^ bits >> 15) * 0x846ca68bU;
  return bits ^ bits >> 16;
}

/// A number in [0, 1) that looks random, and depends on the arguments alone.
PIXFUSE_INLINE float scatter(float x, float y, float seed) {
  // Adding 0 makes -0 into 0.
  u32 bits = stir(to_bits(canonical(seed + 0.0F)) + 0x9e3779b9U);
  bits = stir(bits + to_bits(canonical(y + 0.0F)));
  bits = stir(bits + stir(to_bits(canonical(x + 0.0F))));
  return static_cast<float>(static_cast<int>(bits >> 8)) * 0x1p-24F;
}

PIXFUSE_INLINE float binary_exp(float exponent) {
  const float x = least(greatest(exponent, -152.0F), 129.0F);
  const float shifted = x + to_integer;
  const int whole = (to_bits(shifted) & 0xfff) - (x < -0.5F ? 0x1000 : 0);
  const float t = (x - (shifted - to_integer)) * 0.693147181F;
  const float tail = 1.0F / 24 + t * (1.0F / 120 + t * (1.0F / 720 + t * (1.0F / 5040)));
  const float series = 1 + t * (1 + t * (0.5F + t * (1.0F / 6 + t * tail)));
  // The scaling is done in two halves, since 2^whole may be out of a float's range.
  const int half = whole >> 1;
  return series * from_bits<f32>(static_cast<int>(static_cast<u32>(half + 127) << 23)) *
         from_bits<f32>(static_cast<int>(static_cast<u32>(whole - half + 127) << 23));
}

PIXFUSE_INLINE float binary_log(float value) {
  constexpr int root_of_half = 0x3f3504f3;
  const bool is_tiny = value < 0x1p-126F;
  const int bits = (to_bits(is_tiny ? value * 0x1p24F : value) & 0x7fffffff) - root_of_half;
  const float near_one = from_bits<f32>((bits & 0x7fffff) + root_of_half);
  const float s = (near_one - 1) / (near_one + 1);
  const float q = s * s;
  const float series = s + s * q * (1.0F / 3 + q * (0.2F + q * (1.0F / 7 + q * (1.0F / 9))));
  const float result = static_cast<float>((bits >> 23) - (is_tiny ? 24 : 0)) + series * 2.88539008F;
  const float infinity = from_bits<f32>(float_infinity_bits);
  const float special = value == 0  ? -infinity
                        : value > 0 ? infinity
                                    : from_bits<f32>(float_nan_bits);
  const float finite = value < infinity ? result : special;
  return value > 0 ? finite : special;
}

/// Raises `base` to `exponent`. A negative base gives NaN, unless the exponent is a whole number.
PIXFUSE_INLINE float power(float base, float exponent) {
  const float size = binary_exp(exponent * binary_log(magnitude(base)));
  const float if_whole = round_down(exponent * 0.5F) * 2 == exponent ? size : -size;
  const float if_negative =
      round_down(exponent) == exponent ? if_whole : from_bits<f32>(float_nan_bits);
  float result = base < 0 ? if_negative : size;
  result = exponent == 1 ? base : result;
  result = base == 1 ? 1.0F : result;
  return exponent == 0 ? 1.0F : result;
}

/// 1 / π, as the sum of three floats.
constexpr float inverse_pi = 0.318309873F;
constexpr float inverse_pi_second = 1.28412765e-8F;
constexpr float inverse_pi_third = 1.46854774e-16F;

/// The sine of `radians` plus `shift` half turns. The angle in half turns is kept as the sum of two
/// floats, from which whole turns are taken exactly.
PIXFUSE_INLINE float shifted_sine(float radians, float shift) {
  const auto within_a_turn = [](float half_turns) {
    return times_plus(round_down(times_plus(half_turns, 0.5F, 0.5F)), -2, half_turns);
  };
  const float product = radians * inverse_pi;
  const float high = within_a_turn(product);
  const float second = radians * inverse_pi_second;
  const float third =
      times_plus(radians, inverse_pi_third, times_plus(radians, inverse_pi_second, -second));
  const float low = within_a_turn(within_a_turn(times_plus(radians, inverse_pi, -product)) +
                                  within_a_turn(second) + third);
  const float shifted = high + low + shift + to_integer;
  const float t = (high - (shifted - to_integer - shift) + low) * pi;
  const float q = t * t;
  const float tail = times_plus(
      q, times_plus(q, times_plus(q, 1.6059e-10F, -1.0F / 39916800), 1.0F / 362880), -1.0F / 5040);
  const float series =
      times_plus(t * q, times_plus(q, times_plus(q, tail, 1.0F / 120), -1.0F / 6), t);
  // Each half turn that was taken off changes the sign.
  const auto sign = static_cast<int>(static_cast<u32>(to_bits(shifted)) << 31);
  return from_bits<f32>(to_bits(least(greatest(series, -1.0F), 1.0F)) ^ sign);
}

PIXFUSE_INLINE float sine(float radians) {
  return shifted_sine(radians, 0);
}
PIXFUSE_INLINE float cosine(float radians) {
  return shifted_sine(radians, 0.5F);
}

/// Computes atan2(y, x), except that the sign of a zero doesn't matter.
PIXFUSE_INLINE float angle(float y, float x) {
  const float across = magnitude(x);
  const float up = magnitude(y);
  const bool is_steep = up > across;
  const float slope = (is_steep ? across : up) / (is_steep ? up : across);
  const float ratio = up == across ? (up == 0 ? 0.0F : 1.0F) : slope;
  const bool is_far = ratio > 0.41421356F;
  const float t = is_far ? (ratio - 1) / (ratio + 1) : ratio;
  const float q = t * t;
  const float tail = 1.0F / 9 + q * (-1.0F / 11 + q * (1.0F / 13 + q * (-1.0F / 15)));
  float result = t + t * q * (-1.0F / 3 + q * (0.2F + q * (-1.0F / 7 + q * tail)));
  result = is_far ? pi / 4 + result : result;
  result = is_steep ? pi / 2 - result : result;
  result = x < 0 ? pi - result : result;
  return y < 0 ? -result : result;
}

/// The remainder of `value` over `divisor`, with the sign of the divisor. It is exact for quotients
/// up to 2^46: each round takes off 23 of their bits, and loses nothing.
PIXFUSE_INLINE float remainder_of(float value, float divisor) {
  const float unit = magnitude(divisor);
  float rest = magnitude(value);
  rest = times_plus(round_down(rest / unit), -unit, rest);
  rest = times_plus(round_down(rest / unit), -unit, rest);
  rest = rest < 0 ? rest + unit : rest;
  rest = (value < 0) != (divisor < 0) && rest != 0 ? unit - rest : rest;
  return (divisor < 0 ? -rest : rest) + 0.0F;
}

// Conversions to and from 16-bit floats. Packing rounds to nearest, with ties to even, and gives
// the same bits for every NaN.

PIXFUSE_INLINE int pack_bf16(float value) {
  const u32 bits = to_bits(canonical(value));
  return static_cast<int>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

PIXFUSE_INLINE float unpack_bf16(int bits) {
  return from_bits<f32>(static_cast<int>(static_cast<u32>(bits) << 16));
}

PIXFUSE_INLINE int pack_f16(float value) {
#if defined(__CUDA_ARCH__)
  // The result fills a 32-bit register, because ptxas takes the low byte of a 16-bit register by
  // converting its value.
  int packed;
  asm("{ .reg .b16 half, zero; cvt.rn.f16.f32 half, %1; mov.b16 zero, 0; mov.b32 %0, {half, zero}; "
      "}"
      : "=r"(packed)
      : "f"(value));
#else
  // Adding a large power of two rounds away the bits that a 16-bit float can't hold.
  const float size = least(65536.0F, magnitude(value));
  const int exponent = to_bits(greatest(size, 0x1p-14F)) >> 23;
  const float unit = from_bits<f32>((exponent + 13) << 23);
  const int packed = (((exponent - 113) << 10) + to_bits(size + unit) - to_bits(unit)) |
                     (to_bits(value) >> 16 & 0x8000);
#endif
  return is_nan(value) ? 0x7e00 : packed;
}

PIXFUSE_INLINE float unpack_f16(int bits) {
  const int shifted = (bits & 0x7fff) << 13;
  const int size = (bits & 0x7c00) == 0x7c00 ? shifted | float_infinity_bits
                                             : to_bits(from_bits<f32>(shifted) * 0x1p112F);
  return from_bits<f32>(size | static_cast<int>(static_cast<u32>(bits & 0x8000) << 16));
}

}  // namespace pixfuse::math
