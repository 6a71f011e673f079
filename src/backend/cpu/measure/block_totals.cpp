// Adds a block of samples to a measurement's totals. The compiler vectorises the plain loops here
// for each SIMD target.

#include "backend/cpu/measure/block_totals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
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

constexpr size_t period = PlaceTotals::period;

// Folds the samples at each place of the period into a `Part`, which starts as `start` and has room
// for `most` of them. fold(part, sample) gives the next part, and hand_in(place, part) takes the
// last.
template <class Part, class T, class Fold, class HandIn>
HWY_INLINE void fold_places(const T* samples, size_t count, size_t most, Part start,
                            const Fold fold, const HandIn hand_in) {
  for (size_t periods = count / period; periods > 0;) {
    std::array<Part, period> parts;
    parts.fill(start);
    for (size_t left = std::min(periods, most); left > 0; --left, --periods, samples += period) {
      for (size_t i = 0; i < period; ++i) parts[i] = static_cast<Part>(fold(parts[i], samples[i]));
    }
    for (size_t i = 0; i < period; ++i) hand_in(i, parts[i]);
  }
  for (size_t i = 0; i < count % period; ++i)
    hand_in(i, static_cast<Part>(fold(start, samples[i])));
}

// Adds each place's term(sample), as a `Part` that has room for `most` of them.
template <class Part, class T, class Term>
HWY_INLINE void add_terms(const T* samples, size_t count, size_t most, i64* totals,
                          const Term term) {
  fold_places<Part>(
      samples, count, most, 0, [=](Part sum, T sample) HWY_ATTR { return sum + term(sample); },
      [=](size_t i, Part sum) HWY_ATTR { totals[i] += sum; });
}

// Sums unsigned samples two to a lane, without parting them. One sum is of whole lanes, which wraps
// around, and another is of their high halves. Returns how many samples it added.
template <class T>
size_t add_in_pairs(const T* samples, size_t count, i64* totals) {
  using Pair = hwy::MakeWide<T>;
  constexpr int bits = 8 * sizeof(T);
  const hn::ScalableTag<Pair> d;
  constexpr size_t lanes = hn::MaxLanes(d);
  constexpr size_t stride = 6 * lanes;
  if constexpr (lanes == 1) return 0;
  size_t done = 0;
  while (done + stride <= count) {
    // NOLINTBEGIN(modernize-avoid-c-arrays)
    hn::Vec<decltype(d)> whole[3] = {hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    hn::Vec<decltype(d)> high[3] = {hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    // NOLINTEND(modernize-avoid-c-arrays)
    for (const size_t end = std::min(count, done + (stride << bits)); done + stride <= end;
         done += stride) {
      HWY_UNROLL(3)
      for (size_t v = 0; v < 3; ++v) {
        const auto pairs = load_bytes(d, samples + done + 2 * v * lanes);
        whole[v] = hn::Add(whole[v], pairs);
        high[v] = hn::Add(high[v], hn::ShiftRight<bits>(pairs));
      }
    }
    std::array<Pair, stride> sums;
    for (size_t v = 0; v < 3; ++v)
      hn::StoreInterleaved2(hn::Sub(whole[v], hn::ShiftLeft<bits>(high[v])), high[v], d,
                            &sums[2 * v * lanes]);
    for (size_t i = 0; i < stride; ++i) totals[i] += sums[i];
  }
  return done;
}

// Sums the squares of bytes, each byte of a 32-bit lane in a vector of its own. Returns how many it
// added. The count must be under 2^17, so that no lane overflows.
size_t add_byte_squares(const math::u8* samples, size_t count, i64* totals) {
  const hn::ScalableTag<std::int32_t> d;
  using Vector = hn::Vec<decltype(d)>;
  constexpr size_t lanes = hn::MaxLanes(d);
  constexpr size_t stride = 12 * lanes;
  const size_t whole = count / stride * stride;
  for (size_t v = 0; v < 3; ++v) {
    // The first two sum the squares of a lane's even bytes and of its odd ones.
    Vector even = hn::Zero(d);
    Vector odd = even;
    Vector first = even;
    Vector last = even;
    for (size_t i = 4 * v * lanes; i < whole; i += stride) {
      const Vector bytes = load_bytes(d, samples + i);
      const Vector evens = hn::And(bytes, hn::Set(d, 0x00ff00ff));
      const Vector odds = hn::And(hn::ShiftRight<8>(bytes), hn::Set(d, 0x00ff00ff));
      even = add_products(d, evens, evens, even);
      odd = add_products(d, odds, odds, odd);
      first = add_products(d, evens, hn::And(bytes, hn::Set(d, 0xff)), first);
      last = add_products(d, odds, hn::And(odds, hn::Set(d, 0xff0000)), last);
    }
    std::array<std::int32_t, 4 * lanes> sums;
    hn::StoreInterleaved4(first, hn::Sub(odd, last), hn::Sub(even, first), last, d, sums.data());
    for (size_t i = 0; i < sums.size(); ++i) totals[4 * v * lanes + i] += sums[i];
  }
  return whole;
}

template <class T>
void add_moments(const T* samples, size_t count, bool has_squares, PlaceTotals& to) {
  using Square = std::conditional_t<sizeof(T) == 1, math::u32, math::u64>;
  // A long row is taken in pieces, so that the second pass finds its samples in the cache.
  const size_t piece = period << (has_squares ? 7 : 15);
  for (size_t first = 0; first < count; first += piece) {
    const T* const own = samples + first;
    const size_t length = std::min(piece, count - first);
    size_t done = 0;
    if constexpr (std::is_unsigned_v<T>) done = add_in_pairs(own, length, to.totals.data());
    add_terms<int>(own + done, length - done, 1 << 15, to.totals.data(),
                   [](T sample) HWY_ATTR { return sample; });
    if (!has_squares) continue;
    done = 0;
    if constexpr (sizeof(T) == 1) done = add_byte_squares(own, length, to.squares.data());
    add_terms<Square>(own + done, length - done, 1 << 15, to.squares.data(), [](T sample) HWY_ATTR {
      return static_cast<hwy::MakeUnsigned<hwy::MakeWide<T>>>(static_cast<math::u32>(sample) *
                                                              sample);
    });
  }
}

// Doubles add a block's floats exactly if their exponents lie within this span: a double's 53 bits
// hold a float's 24, 18 of shift, and 11 for the count. A square is exact too, and is added as two
// halves of 42 bits.
constexpr int double_span = 19;
constexpr int half_square_bits = 42;

// Adds the floats whose magnitude is at most `largest`, and whose exponent lies within
// `double_span` of its exponent, which with `TakesAll` they all do. Returns the largest magnitude
// still to be added, or 0. Both magnitudes are the bits of floats.
template <bool Squares, bool TakesAll>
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
  // Each total has several vectors, so that no addition waits for the one before.
  constexpr size_t ways = 4;
  struct Totals {
    hn::Vec<decltype(d)> sum;
    hn::Vec<decltype(d)> high_squares;
    hn::Vec<decltype(d)> low_squares;
  };
  std::array<Totals, ways> totals;
  totals.fill({hn::Zero(d), hn::Zero(d), hn::Zero(d)});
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
      const auto square = hn::Mul(value, value);
      const auto high = hn::Sub(hn::Add(square, rounder), rounder);
      own.high_squares = hn::Add(own.high_squares, high);
      own.low_squares = hn::Add(own.low_squares, hn::Sub(square, high));
    }
  };
  constexpr size_t stride = ways * hn::MaxLanes(d);
  std::array<float, stride> rest{};
  std::copy(samples + count / stride * stride, samples + count, rest.begin());
  for (size_t i = 0; i < count; i += stride) {
    fetch_ahead(df, samples + i, ways, most_block_samples * sizeof(float));
    const float* const floats = i + stride <= count ? samples + i : rest.data();
    HWY_UNROLL(4)
    for (size_t k = 0; k < ways; ++k) add(floats + k * hn::Lanes(d), totals[k]);
  }
  const auto joined = [&](auto member) HWY_ATTR {
    return hn::Add(hn::Add(totals[0].*member, totals[1].*member),
                   hn::Add(totals[2].*member, totals[3].*member));
  };

  const auto record = [&](auto lanes, int first, int position, int exponent) HWY_ATTR {
    const auto total =
        static_cast<i64>(std::ldexp(hn::GetLane(hn::SumOfLanes(d, lanes)), -exponent));
    for (int cell = position / 32; cell < position / 32 + 3; ++cell)
      cells[first + cell] += math::cell_share(total, position, cell);
  };
  record(joined(&Totals::sum), At::sum, lowest - 1, unit);
  if constexpr (Squares) {
    record(joined(&Totals::low_squares), At::squares, 2 * (lowest - 1), 2 * unit);
    record(joined(&Totals::high_squares), At::squares, 2 * (lowest - 1) + half_square_bits,
           2 * unit + half_square_bits);
  }
  return hn::GetLane(hn::MaxOfLanes(di, left));
}

template <bool Squares>
void add_floats(const float* samples, size_t count, i64* cells) {
  using At = math::Cells<float>;
  int largest = 0;
  // This is 1 less than the least magnitude that isn't 0.
  math::u32 below_least = UINT32_MAX;
  for (size_t i = 0; i < count; ++i) {
    const int size = math::to_bits(samples[i]) & INT32_MAX;
    const auto less = static_cast<math::u32>(size - 1);
    largest = size > largest ? size : largest;
    below_least = less < below_least ? less : below_least;
  }
  if (math::exponent_of(largest) == math::infinite_exponent) {
    for (size_t i = 0; i < count; ++i) {
      cells[At::rising] |= static_cast<int>(math::rises(samples[i]));
      cells[At::falling] |= static_cast<int>(math::rises(-samples[i]));
    }
    return;
  }
  if (largest != 0 &&
      math::exponent_of(largest) - math::exponent_of(static_cast<int>(below_least + 1)) <
          double_span)
    largest = add_largest_floats<Squares, true>(samples, count, largest, cells);
  while (largest != 0) largest = add_largest_floats<Squares, false>(samples, count, largest, cells);
}

void add_any_floats(const float* samples, size_t count, bool has_squares, i64* cells) {
  (has_squares ? add_floats<true> : add_floats<false>)(samples, count, cells);
}

template <Statistic Which, class T>
void add_extremes(const T* samples, size_t count, i64* ranks) {
  const auto hand_in = [=](size_t i, i64 rank)
                           HWY_ATTR { ranks[i] = rank > ranks[i] ? rank : ranks[i]; };
  if constexpr (std::is_same_v<T, float>) {
    fold_places<math::u32>(
        samples, count, SIZE_MAX, 0,
        [](math::u32 best, T sample) HWY_ATTR {
          const math::u32 rank = math::rank<T>(sample, Which);
          return rank > best ? rank : best;
        },
        hand_in);
  } else {
    const hn::ScalableTag<T> d;
    constexpr size_t lanes = hn::MaxLanes(d);
    // Three vectors hold whole pixels, unless they have only one lane.
    constexpr size_t vectors = lanes == 1 ? 12 : 3;
    size_t done = 0;
    if (count >= vectors * lanes) {
      hn::Vec<decltype(d)> best[vectors];  // NOLINT(modernize-avoid-c-arrays)
      for (size_t v = 0; v < vectors; ++v) best[v] = hn::LoadU(d, samples + v * lanes);
      for (; done + vectors * lanes <= count; done += vectors * lanes) {
        HWY_UNROLL(3)
        for (size_t v = 0; v < vectors; ++v) {
          const auto own = hn::LoadU(d, samples + done + v * lanes);
          best[v] = Which == Statistic::min ? hn::Min(best[v], own) : hn::Max(best[v], own);
        }
      }
      std::array<T, vectors * lanes> found;
      for (size_t v = 0; v < vectors; ++v) hn::StoreU(best[v], d, &found[v * lanes]);
      for (size_t i = 0; i < found.size(); ++i) hand_in(i, math::rank<T>(found[i], Which));
    }
    for (size_t i = 0; done + i < count; ++i) hand_in(i, math::rank<T>(samples[done + i], Which));
  }
}

void add_by_place(Statistic statistic, Sample type, const std::byte* bytes, size_t count,
                  PlaceTotals& to) {
  visit_sample(type, [&]<class T>(T) HWY_ATTR {
    const auto* const samples = reinterpret_cast<const T*>(bytes);
    if (statistic == Statistic::count_nonzero) {
      using Count = hwy::UnsignedFromSize<sizeof(T)>;
      add_terms<Count>(samples, count, std::numeric_limits<Count>::max(), to.totals.data(),
                       [](T sample) HWY_ATTR { return static_cast<Count>(sample != 0 ? 1 : 0); });
    } else if (statistic == Statistic::min) {
      add_extremes<Statistic::min>(samples, count, to.totals.data());
    } else if (statistic == Statistic::max) {
      add_extremes<Statistic::max>(samples, count, to.totals.data());
    } else if constexpr (std::is_integral_v<T>) {
      add_moments(samples, count, math::needs_squares(statistic), to);
    }
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(add_by_place);
HWY_EXPORT(add_any_floats);

void PlaceTotals::add(math::Statistic statistic, Sample type, const std::byte* samples,
                      std::size_t count) {
  // A load that straddles two cache lines takes twice as long, so a long run starts at a line, if a
  // whole number of pixels leads there. Twelve samples are whole pixels in every format.
  constexpr std::size_t least_aligned_samples = 1 << 16;
  const std::size_t size = sample_bytes(type);
  for (std::size_t head = 12; head < period && count >= least_aligned_samples; head += 12) {
    if (reinterpret_cast<std::uintptr_t>(samples) % 64 == 0) break;
    if (reinterpret_cast<std::uintptr_t>(samples + head * size) % 64 != 0) continue;
    HWY_DYNAMIC_DISPATCH(add_by_place)(statistic, type, samples, head, *this);
    samples += head * size;
    count -= head;
  }
  HWY_DYNAMIC_DISPATCH(add_by_place)(statistic, type, samples, count, *this);
}

void add_float_moments(const float* samples, std::size_t count, bool has_squares,
                       math::i64* cells) {
  HWY_DYNAMIC_DISPATCH(add_any_floats)(samples, count, has_squares, cells);
}

}  // namespace pixfuse::detail::cpu
#endif
