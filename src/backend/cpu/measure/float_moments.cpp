// Exact sums of floats, and of their squares. Doubles add a block's floats exactly if their
// exponents lie close together, as they nearly always do. Otherwise the block takes more passes.

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/cpu/measure/block_totals.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/measure/float_moments.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::i64;
using std::size_t;
using At = math::Cells<float>;

// A double's 53 bits hold a float's 24, 18 of shift, and 9 for the count that each lane adds. A
// square is exact too, and is added as two halves of 42 bits.
constexpr int double_span = 19;
constexpr int half_square_bits = 42;
constexpr size_t block_samples = size_t{12} << 9;

// Each slot's `math::Cells`.
struct SlotCells {
  [[nodiscard]] i64* of(size_t sample) const { return &all[sample % slots * (all.size() / slots)]; }

  std::span<i64> all;
  size_t slots;
};

// Adds the floats whose magnitude is at most `largest`, and whose exponent lies within
// `double_span` of its exponent, which with `TakesAll` they all do. Returns the largest magnitude
// still to be added, or 0. Both magnitudes are the bits of floats.
template <bool Squares, bool TakesAll>
int add_largest_floats(const float* samples, size_t count, int largest, const SlotCells& cells) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<float, decltype(d)> df;
  const hn::Rebind<std::int32_t, decltype(d)> di;
  constexpr size_t lanes = hn::MaxLanes(d);
  // So many vectors hold whole pixels, and no addition waits for the one before.
  constexpr size_t ways = std::max<size_t>(Squares && lanes < 8 ? 3 : 6, 12 / lanes);
  constexpr size_t stride = ways * lanes;
  const int lowest = std::max(math::exponent_of(largest) - double_span + 1, 1);
  const int unit = lowest - 1 + At::unit_exponent;
  const auto least = hn::Set(di, lowest == 1 ? 0 : lowest << 23);
  // A sum that starts at this keeps only the high half of each square.
  const auto rounder = hn::Set(d, std::ldexp(1.5, 52 + half_square_bits + 2 * unit));
  auto left = hn::Zero(di);
  struct Totals {
    hn::Vec<decltype(d)> sum;
    hn::Vec<decltype(d)> high_squares;
    hn::Vec<decltype(d)> low_squares;
  };
  std::array<Totals, ways> totals;
  totals.fill({hn::Zero(d), rounder, hn::Zero(d)});
  const auto add = [&](const float* floats, Totals& own) HWY_ATTR {
    auto bits = hn::BitCast(di, hn::LoadU(df, floats));
    if constexpr (!TakesAll) {
      const auto size = hn::And(bits, hn::Set(di, INT32_MAX));
      const auto is_small = hn::Lt(size, least);
      left = hn::Max(left, hn::IfThenElseZero(is_small, size));
      bits = hn::IfThenZeroElse(hn::Or(is_small, hn::Gt(size, hn::Set(di, largest))), bits);
    }
    const auto value = hn::PromoteTo(d, hn::BitCast(df, bits));
    own.sum = hn::Add(own.sum, value);
    if constexpr (Squares) {
      const auto high = hn::MulAdd(value, value, own.high_squares);
      own.low_squares =
          hn::Add(own.low_squares, hn::MulAdd(value, value, hn::Sub(own.high_squares, high)));
      own.high_squares = high;
    }
  };
  std::array<float, stride> rest{};
  std::copy(samples + count / stride * stride, samples + count, rest.begin());
  for (size_t i = 0; i < count; i += stride) {
    fetch_ahead(df, samples + i, ways, block_samples * sizeof(float));
    const float* const floats = i + stride <= count ? samples + i : rest.data();
    HWY_UNROLL(12)
    for (size_t k = 0; k < ways; ++k) add(floats + k * lanes, totals[k]);
  }

  // part(totals) gives multiples of 2^exponent, which go to the cells from `first` on.
  const auto record = [&](const auto part, int first, int position, int exponent) HWY_ATTR {
    const auto scale = hn::Set(d, std::ldexp(1, -exponent));
    std::array<double, stride> parts;
    HWY_UNROLL(12)
    for (size_t k = 0; k < ways; ++k)
      hn::StoreU(hn::Mul(part(totals[k]), scale), d, &parts[k * lanes]);
    for (size_t slot = 0; slot < cells.slots; ++slot) {
      i64 total = 0;
      for (size_t i = slot; i < stride; i += cells.slots) total += static_cast<i64>(parts[i]);
      for (int cell = position / 32; cell < position / 32 + 3; ++cell)
        cells.of(slot)[first + cell] += math::cell_share(total, position, cell);
    }
  };
  record([](const Totals& own) HWY_ATTR { return own.sum; }, At::sum, lowest - 1, unit);
  if constexpr (Squares) {
    record([](const Totals& own) HWY_ATTR { return own.low_squares; }, At::squares,
           2 * (lowest - 1), 2 * unit);
    record([&](const Totals& own) HWY_ATTR { return hn::Sub(own.high_squares, rounder); },
           At::squares, 2 * (lowest - 1) + half_square_bits, 2 * unit + half_square_bits);
  }
  return hn::GetLane(hn::MaxOfLanes(di, left));
}

// Notes the floats that aren't finite, and returns the largest magnitude among the others.
int note_infinities(const float* samples, size_t count, const SlotCells& cells) {
  int largest = 0;
  for (size_t i = 0; i < count; ++i) {
    const int size = math::to_bits(samples[i]) & INT32_MAX;
    if (size < math::float_infinity_bits) {
      largest = std::max(largest, size);
      continue;
    }
    cells.of(i)[At::rising] |= static_cast<int>(math::rises(samples[i]));
    cells.of(i)[At::falling] |= static_cast<int>(math::rises(-samples[i]));
  }
  return largest;
}

template <bool Squares>
void add_block(const float* samples, size_t count, const SlotCells& cells) {
  // These are twice the largest magnitude, and 1 less than twice the least that isn't 0.
  math::u32 most = 0;
  math::u32 below_least = UINT32_MAX;
  HWY_UNROLL(4)
  for (size_t i = 0; i < count; ++i) {
    const math::u32 size = static_cast<math::u32>(math::to_bits(samples[i])) * 2;
    most = size > most ? size : most;
    below_least = size - 1 < below_least ? size - 1 : below_least;
  }
  auto largest = static_cast<int>(most / 2);
  const auto least = static_cast<int>((below_least + 1) / 2);
  if (largest >= math::float_infinity_bits) {
    largest = note_infinities(samples, count, cells);
  } else if (largest != 0 && math::exponent_of(largest) - math::exponent_of(least) < double_span) {
    largest = add_largest_floats<Squares, true>(samples, count, largest, cells);
  }
  while (largest != 0) largest = add_largest_floats<Squares, false>(samples, count, largest, cells);
}

void add_floats(const float* samples, size_t count, size_t slots, bool has_squares,
                std::span<i64> cells) {
  for (size_t first = 0; first < count; first += block_samples)
    (has_squares ? add_block<true> : add_block<false>)(samples + first,
                                                       std::min(block_samples, count - first),
                                                       {cells, slots});
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(add_floats);

void add_float_moments(const float* samples, std::size_t count, std::size_t slots, bool has_squares,
                       std::span<math::i64> cells) {
  HWY_DYNAMIC_DISPATCH(add_floats)(samples, count, slots, has_squares, cells);
}

}  // namespace pixfuse::detail::cpu
#endif
