// Convolutions of 3×3 pixels whose sums are floats, or fit 16 or 32 bits. Each pattern of zeros
// that the usual edge filters have gets a loop of its own.

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <type_traits>

#include "backend/cpu/filters.hpp"
#include "backend/cpu/window/row_pairs.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/window/three_by_three.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::int16_t;
using std::int32_t;
using std::size_t;

// A bit for each tap that has a weight, row by row.
enum Pattern : int {
  all = 0b111'111'111,
  sides = 0b101'101'101,
  ends = 0b111'000'111,
  cross = 0b010'111'010
};

// A result is (offset + the weighted sum) >> shift, saturated. Floats have no shift.
struct Kernel {
  std::array<int32_t, 9> weights;
  int32_t offset;
  int shift;
  size_t slots;
};

template <class Result, class D>
HWY_INLINE void store_sum(hn::Vec<D> sum, [[maybe_unused]] D d, const Kernel& kernel, Result* to) {
  const hn::Rebind<Result, D> results;
  if constexpr (std::is_same_v<Result, float>) {
    hn::StoreU(canonical(hn::Add(sum, hn::Set(d, math::from_bits<float>(kernel.offset)))), d, to);
  } else if constexpr (sizeof(hn::TFromD<D>) == sizeof(Result)) {
    hn::StoreU(sum, d, to);
  } else {
    if constexpr (sizeof(hn::TFromD<D>) == 4) sum = hn::ShiftRightSame(sum, kernel.shift);
    hn::StoreU(hn::DemoteTo(results, sum), results, to);
  }
}

template <class Source, class Sum, class Result, int Taps>
void convolve_pair(const RowPair pair, const Kernel kernel) {
  constexpr bool is_float = std::is_same_v<Sum, float>;
  const hn::ScalableTag<Sum> d;
  const auto result = [=](int k) { return reinterpret_cast<Result*>(pair.results[k]); };
  for_each_aligned_group(result(0), pair.count, hn::Lanes(d), [=](size_t i) HWY_ATTR {
    pair.fetch_ahead<Source, Result>(i);
    const auto sum_from = [&](size_t top) HWY_ATTR {
      auto sum = hn::Set(d, static_cast<Sum>(is_float ? 0 : kernel.offset));
      HWY_UNROLL(9)
      for (size_t k = 0; k < 9; ++k) {
        if ((Taps >> k & 1) == 0) continue;
        const auto* const row = reinterpret_cast<const Source*>(pair.rows[top + k / 3]);
        const auto weight =
            hn::Set(d, static_cast<Sum>(math::from_bits<Source>(kernel.weights[k])));
        sum = hn::Add(sum, hn::Mul(weight, load_wide(d, row + i + k % 3 * kernel.slots)));
      }
      return sum;
    };
    const auto upper = sum_from(0);
    store_sum(sum_from(1), d, kernel, result(1) + i);
    store_sum(upper, d, kernel, result(0) + i);
  });
}

// Does `convolve_pair`'s job for a derivative of integers, such as Sobel's: across if `IsAcross`,
// and otherwise down. Opposite taps have opposite weights, and the two outer differences the same
// one.
template <class Source, class Sum, class Result, bool IsAcross>
void differentiate_pair(const RowPair pair, const Kernel kernel) {
  const hn::ScalableTag<Sum> d;
  const auto result = [=](int k) { return reinterpret_cast<Result*>(pair.results[k]); };
  const auto outer = hn::Set(d, static_cast<Sum>(kernel.weights[8]));
  const auto inner = hn::Set(d, static_cast<Sum>(kernel.weights[IsAcross ? 5 : 7]));
  const auto offset = hn::Set(d, static_cast<Sum>(kernel.offset));
  for_each_aligned_group(result(0), pair.count, hn::Lanes(d), [=](size_t i) HWY_ATTR {
    pair.fetch_ahead<Source, Result>(i);
    const auto at = [&](size_t x, size_t y) HWY_ATTR {
      return load_wide(d, reinterpret_cast<const Source*>(pair.rows[y]) + i + x * kernel.slots);
    };
    const auto sum_from = [&](size_t top) HWY_ATTR {
      const auto rise = [&](size_t k) HWY_ATTR {
        return IsAcross ? hn::Sub(at(2, top + k), at(0, top + k))
                        : hn::Sub(at(k, top + 2), at(k, top));
      };
      return hn::Add(hn::Add(offset, hn::Mul(inner, rise(1))),
                     hn::Mul(outer, hn::Add(rise(0), rise(2))));
    };
    const auto upper = sum_from(0);
    store_sum(sum_from(1), d, kernel, result(1) + i);
    store_sum(upper, d, kernel, result(0) + i);
  });
}

using Routine = void (*)(RowPair pair, Kernel kernel);

// A float that isn't finite would add NaN even with no weight, so floats need their very pattern.
template <class Source, class Sum, class Result>
Routine routine_for(int taps, const Kernel& kernel) {
  if constexpr (!std::is_same_v<Sum, float>) {
    const auto& w = kernel.weights;
    if (w == std::array{-w[8], 0, w[8], -w[5], 0, w[5], -w[8], 0, w[8]})
      return differentiate_pair<Source, Sum, Result, true>;
    if (w == std::array{-w[8], -w[7], -w[8], 0, 0, 0, w[8], w[7], w[8]})
      return differentiate_pair<Source, Sum, Result, false>;
  }
  const auto fits = [=](int pattern) {
    return std::is_same_v<Sum, float> ? taps == pattern : (taps & ~pattern) == 0;
  };
  if (fits(cross)) return convolve_pair<Source, Sum, Result, cross>;
  if (fits(sides)) return convolve_pair<Source, Sum, Result, sides>;
  if (fits(ends)) return convolve_pair<Source, Sum, Result, ends>;
  return fits(all) ? convolve_pair<Source, Sum, Result, all> : nullptr;
}

// Drops the fraction bits that no weight has, and returns the routine for what is left, if any.
Routine integer_routine(const math::Scaling& scaling, Sample source, Sample result, int taps,
                        Kernel& kernel) {
  if (scaling.last_bits < 0) return nullptr;
  int idle_bits = scaling.last_bits;
  for (const int32_t weight : kernel.weights)
    idle_bits = std::min(idle_bits, std::countr_zero(static_cast<math::u32>(weight)));
  const math::i64 half = math::i64{1} << (scaling.fraction_bits + scaling.last_bits) >> 1;
  const math::i64 offset = (scaling.offset + half) >> (scaling.fraction_bits + idle_bits);
  math::i64 most = std::abs(offset);
  for (int32_t& weight : kernel.weights) {
    weight >>= idle_bits;
    most += math::i64{source == Sample::u8 ? 255 : 65535} * std::abs(weight);
  }
  if (most > INT32_MAX) return nullptr;
  kernel.offset = static_cast<int32_t>(offset);
  kernel.shift = scaling.last_bits - idle_bits;
  using math::s16, math::u16, math::u8;
  if (source == Sample::u8) {
    if (most > INT16_MAX || kernel.shift != 0 || result == Sample::u16) return nullptr;
    return result == Sample::u8 ? routine_for<u8, int16_t, u8>(taps, kernel)
                                : routine_for<u8, int16_t, s16>(taps, kernel);
  }
  if (result == Sample::s16)
    return source == Sample::u16 ? routine_for<u16, int32_t, s16>(taps, kernel)
                                 : routine_for<s16, int32_t, s16>(taps, kernel);
  return source == Sample::u16 && result == source ? routine_for<u16, int32_t, u16>(taps, kernel)
                                                   : nullptr;
}

bool three_by_three_strip(const StripTask& task, const Convolution& convolution) {
  const Format work = task.stage.work;
  Kernel kernel{{},
                math::to_bits(convolution.scaling.real_offset),
                0,
                static_cast<size_t>(channel_count(work))};
  std::ranges::copy(convolution.weights->words(), kernel.weights.begin());
  int taps = 0;
  for (int k = 0; k < 9; ++k) taps |= (kernel.weights[k] & INT32_MAX) != 0 ? 1 << k : 0;
  const Routine routine = work.sample == Sample::f32
                              ? routine_for<float, float, float>(taps, kernel)
                              : integer_routine(convolution.scaling, work.sample,
                                                task.stage.result.sample, taps, kernel);
  if (routine == nullptr) return false;
  for_each_row_pair(task, false, [&](const RowPair& pair) { routine(pair, kernel); });
  return true;
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(three_by_three_strip);

bool convolve_three_by_three(const StripTask& task, const Convolution& convolution) {
  return convolution.radius_x == 1 && convolution.radius_y == 1 &&
         HWY_DYNAMIC_DISPATCH(three_by_three_strip)(task, convolution);
}

}  // namespace pixfuse::detail::cpu
#endif
