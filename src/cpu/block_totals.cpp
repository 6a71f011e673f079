// Plain loops over the shared arithmetic, which the compiler vectorises for each target.

#include "cpu/block_totals.hpp"

#include <algorithm>
#include <type_traits>

#include "core/format.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/block_totals.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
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

// Each round takes the largest floats that are left. A usual block needs one.
template <bool Squares>
void add_moments(const float* samples, size_t count, i64* cells) {
  using At = math::Cells<float>;
  for (int ceiling = math::infinite_exponent; ceiling > 0;) {
    int top = 0;
    for (size_t i = 0; i < count; ++i) {
      const int exponent = math::exponent_of(math::to_bits(samples[i]));
      top = std::max(top, exponent <= ceiling ? exponent : 0);
    }
    if (top == 0) return;
    if (top == math::infinite_exponent) {
      for (size_t i = 0; i < count; ++i) {
        cells[At::rising] |= static_cast<int>(math::rises(samples[i]));
        cells[At::falling] |= static_cast<int>(math::rises(-samples[i]));
      }
      return;
    }
    math::FloatWindow window(top);
    for (size_t i = 0; i < count; ++i) window.add<Squares>(math::to_bits(samples[i]));
    for (int i = 0; i < At::sum_count; ++i) cells[At::sum + i] += window.sum_share(i);
    for (int i = 0; Squares && i < At::squares_count; ++i)
      cells[At::squares + i] += window.squares_share(i);
    ceiling = window.lowest - 1;
  }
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
