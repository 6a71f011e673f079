// Adds a block of samples to a measurement's totals. The compiler vectorises the plain loops here
// for each SIMD target.

#include "backend/cpu/measure/block_totals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "image/format.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/measure/block_totals.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::i64;
using math::Statistic;
using std::size_t;

template <class T>
i64 sum_of(const T* samples, size_t count) {
  size_t i = 0;
  int sum = 0;
  if constexpr (sizeof(T) == 1) {
    const hn::ScalableTag<T> d;
    const hn::ScalableTag<std::uint64_t> d64;
    auto sums = hn::Zero(d64);
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d))
      sums = hn::Add(sums, hn::SumsOf8(hn::LoadU(d, samples + i)));
    sum = static_cast<int>(hn::GetLane(hn::SumOfLanes(d64, sums)));
  }
  for (; i < count; ++i) sum += samples[i];
  return sum;
}

template <bool Squares, class T>
void add_moments(const T* samples, size_t count, i64* cells) {
  using At = math::Cells<T>;
  const auto add = [=](int first, i64 total) HWY_ATTR {
    for (int i = 0; i < 2; ++i) cells[first + i] += math::cell_share(total, 0, i);
  };
  add(At::sum, sum_of(samples, count));
  if constexpr (Squares) {
    std::conditional_t<sizeof(T) == 1, math::u32, math::u64> squares = 0;
    for (size_t i = 0; i < count; ++i) squares += static_cast<math::u32>(samples[i]) * samples[i];
    add(At::squares, static_cast<i64>(squares));
  }
}

// Doubles add a block's floats exactly if their exponents lie within this span: a double's 53 bits
// hold a float's 24, 18 of shift, and 11 for the count. A square is exact too, and is added as two
// halves of 42 bits.
constexpr int double_span = 19;
constexpr int half_square_bits = 42;

// Adds the floats whose magnitude is at most `largest`, and whose exponent lies within
// `double_span` of its exponent. Returns the largest magnitude still to be added, or 0. Both
// magnitudes are the bits of floats.
template <bool Squares>
int add_largest_floats(const float* samples, size_t count, int largest, i64* cells) {
  using At = math::Cells<float>;
  const hn::ScalableTag<double> d;
  const hn::Rebind<float, decltype(d)> df;
  const hn::Rebind<std::int32_t, decltype(d)> di;
  const int lowest = std::max(math::exponent_of(largest) - double_span + 1, 1);
  const int unit = lowest - 1 + At::unit_exponent;
  const auto least = hn::Set(di, lowest == 1 ? 0 : lowest << 23);
  const auto rounder = hn::Set(d, std::ldexp(1.5, 52 + half_square_bits + 2 * unit));
  auto left = hn::Zero(di);
  auto sum = hn::Zero(d);
  auto high_squares = hn::Zero(d);
  auto low_squares = hn::Zero(d);
  const auto add = [&](const float* floats) HWY_ATTR {
    const auto bits = hn::BitCast(di, hn::LoadU(df, floats));
    const auto size = hn::And(bits, hn::Set(di, INT32_MAX));
    const auto is_small = hn::Lt(size, least);
    left = hn::Max(left, hn::IfThenElseZero(is_small, size));
    const auto skips = hn::Or(is_small, hn::Gt(size, hn::Set(di, largest)));
    const auto value = hn::PromoteTo(d, hn::BitCast(df, hn::IfThenZeroElse(skips, bits)));
    sum = hn::Add(sum, value);
    if constexpr (Squares) {
      const auto square = hn::Mul(value, value);
      const auto high = hn::Sub(hn::Add(square, rounder), rounder);
      high_squares = hn::Add(high_squares, high);
      low_squares = hn::Add(low_squares, hn::Sub(square, high));
    }
  };
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    fetch_ahead(df, samples + i, 1, most_block_samples * sizeof(float));
    add(samples + i);
  }
  std::array<float, hn::MaxLanes(d)> rest{};
  std::copy(samples + i, samples + count, rest.begin());
  add(rest.data());

  const auto record = [&](auto lanes, int first, int position, int exponent) HWY_ATTR {
    const auto total =
        static_cast<i64>(std::ldexp(hn::GetLane(hn::SumOfLanes(d, lanes)), -exponent));
    for (int cell = position / 32; cell < position / 32 + 3; ++cell)
      cells[first + cell] += math::cell_share(total, position, cell);
  };
  record(sum, At::sum, lowest - 1, unit);
  if constexpr (Squares) {
    record(low_squares, At::squares, 2 * (lowest - 1), 2 * unit);
    record(high_squares, At::squares, 2 * (lowest - 1) + half_square_bits,
           2 * unit + half_square_bits);
  }
  return hn::GetLane(hn::MaxOfLanes(di, left));
}

template <bool Squares>
void add_moments(const float* samples, size_t count, i64* cells) {
  using At = math::Cells<float>;
  int largest = 0;
  for (size_t i = 0; i < count; ++i)
    largest = std::max(largest, math::to_bits(samples[i]) & INT32_MAX);
  if (math::exponent_of(largest) == math::infinite_exponent) {
    for (size_t i = 0; i < count; ++i) {
      cells[At::rising] |= static_cast<int>(math::rises(samples[i]));
      cells[At::falling] |= static_cast<int>(math::rises(-samples[i]));
    }
    return;
  }
  // Most blocks need only one round.
  while (largest != 0) largest = add_largest_floats<Squares>(samples, count, largest, cells);
}

template <Statistic Which, class T>
i64 best_rank(const T* samples, size_t count) {
  if constexpr (std::is_same_v<T, float>) {
    math::u32 best = 0;
    for (size_t i = 0; i < count; ++i) best = std::max(best, math::rank<T>(samples[i], Which));
    return best;
  } else {
    T best = samples[0];
    for (size_t i = 0; i < count; ++i)
      best = Which == Statistic::min ? std::min(best, samples[i]) : std::max(best, samples[i]);
    return math::rank<T>(best, Which);
  }
}

template <class T>
void add_samples(Statistic statistic, const T* samples, size_t count, i64* cells) {
  if (statistic == Statistic::count_nonzero) {
    std::uint16_t nonzero = 0;
    for (size_t i = 0; i < count; ++i) nonzero += samples[i] != 0 ? 1 : 0;
    cells[0] += nonzero;
  } else if (statistic == Statistic::min) {
    cells[0] = std::max(cells[0], best_rank<Statistic::min>(samples, count));
  } else if (statistic == Statistic::max) {
    cells[0] = std::max(cells[0], best_rank<Statistic::max>(samples, count));
  } else if (statistic == Statistic::stddev) {
    add_moments<true>(samples, count, cells);
  } else {
    add_moments<false>(samples, count, cells);
  }
}

void add_any_block(Statistic statistic, Sample type, const std::byte* samples, size_t count,
                   i64* cells) {
  visit_sample(type, [&]<class T>(T) HWY_ATTR {
    add_samples(statistic, reinterpret_cast<const T*>(samples), count, cells);
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(add_any_block);

void add_block(math::Statistic statistic, Sample type, const std::byte* samples, std::size_t count,
               math::i64* cells) {
  HWY_DYNAMIC_DISPATCH(add_any_block)(statistic, type, samples, count, cells);
}

}  // namespace pixfuse::detail::cpu
#endif
