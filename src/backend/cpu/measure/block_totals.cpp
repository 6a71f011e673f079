// Adds a block of samples to a measurement's totals. The compiler vectorises the plain loops here
// for each SIMD target.

#include "backend/cpu/measure/block_totals.hpp"

#include <algorithm>
#include <array>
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

// Adds each place's term(sample), by way of a `Part` that has room for `most` of them.
template <class Part, class T, class Term>
HWY_INLINE void add_terms(const T* samples, size_t count, size_t most, i64* totals,
                          const Term term) {
  for (size_t periods = count / period; periods > 0;) {
    std::array<Part, period> parts{};
    for (size_t left = std::min(periods, most); left > 0; --left, --periods, samples += period) {
      for (size_t i = 0; i < period; ++i) parts[i] = static_cast<Part>(parts[i] + term(samples[i]));
    }
    for (size_t i = 0; i < period; ++i) totals[i] += parts[i];
  }
  for (size_t i = 0; i < count % period; ++i) totals[i] += term(samples[i]);
}

#if HWY_TARGET != HWY_SCALAR
// Sums the two halves of each lane, without parting them. One sum is of whole lanes, which wraps
// around, and another is of their high halves.
template <class Half>
class HalfSums {
 public:
  using Tag = hn::ScalableTag<hwy::MakeWide<Half>>;
  static constexpr int bits = 8 * sizeof(Half);

  HWY_INLINE HalfSums() : whole_(hn::Zero(Tag())), high_(whole_) {}

  template <class V>
  HWY_INLINE void add(V halves) {
    whole_ = hn::Add(whole_, hn::BitCast(Tag(), halves));
    high_ = hn::Add(high_, hn::ShiftRight<bits>(hn::BitCast(Tag(), halves)));
  }
  [[nodiscard]] HWY_INLINE auto lows() const { return hn::Sub(whole_, hn::ShiftLeft<bits>(high_)); }
  [[nodiscard]] HWY_INLINE auto highs() const { return high_; }

 private:
  hn::Vec<Tag> whole_;
  hn::Vec<Tag> high_;
};

// Sums the squares of a vector's samples. The square of a sample fits a lane of twice its width.
template <class T>
class SquareSums {
 public:
  using Pair = hwy::MakeWide<T>;

  // GCC would compile a default constructor for no SIMD target.
  HWY_INLINE SquareSums() {}  // NOLINT(modernize-use-equals-default)

  HWY_INLINE void add(hn::Vec<hn::ScalableTag<Pair>> pairs) {
    const auto even =
        hn::And(pairs, hn::Set(hn::ScalableTag<Pair>(), std::numeric_limits<T>::max()));
    const auto odd = hn::ShiftRight<8 * sizeof(T)>(pairs);
    even_.add(hn::Mul(even, even));
    odd_.add(hn::Mul(odd, odd));
  }

  HWY_INLINE void hand_in(i64* totals) const {
    std::array<hwy::MakeWide<Pair>, HWY_LANES(T)> sums;
    hn::StoreInterleaved4(even_.lows(), odd_.lows(), even_.highs(), odd_.highs(),
                          typename HalfSums<Pair>::Tag(), sums.data());
    for (size_t i = 0; i < sums.size(); ++i) totals[i] += static_cast<i64>(sums[i]);
  }

 private:
  HalfSums<Pair> even_;
  HalfSums<Pair> odd_;
};

// Adds up unsigned samples, their squares, or both. Three vectors hold whole pixels. Returns how
// many samples it added, which is a multiple of 12.
template <bool HasSums, bool HasSquares, class T>
size_t add_in_pairs(const T* samples, size_t count, PlaceTotals& to) {
  const hn::ScalableTag<hwy::MakeWide<T>> d;
  constexpr size_t lanes = HWY_LANES(T);
  constexpr size_t stride = 3 * lanes;
  // A pair's lane holds the sum of `most_turns` samples. The sums of squares have room for 2^16.
  constexpr size_t most_turns = size_t{1} << 8 * sizeof(T);
  size_t done = 0;
  while (done + stride <= count) {
    SquareSums<T> squares[3];  // NOLINT(modernize-avoid-c-arrays)
    for (const size_t last = std::min(count, done + (stride << 16)); done + stride <= last;) {
      HalfSums<T> sums[3];  // NOLINT(modernize-avoid-c-arrays)
      for (const size_t end = std::min(last, done + stride * most_turns); done + stride <= end;
           done += stride) {
        HWY_UNROLL(3)
        for (size_t v = 0; v < 3; ++v) {
          const auto pairs = load_bytes(d, samples + done + v * lanes);
          if constexpr (HasSums) sums[v].add(pairs);
          if constexpr (HasSquares) squares[v].add(pairs);
        }
      }
      if constexpr (HasSums) {
        std::array<hwy::MakeWide<T>, stride> parts;
        HWY_UNROLL(3)
        for (size_t v = 0; v < 3; ++v)
          hn::StoreInterleaved2(sums[v].lows(), sums[v].highs(), d, &parts[v * lanes]);
        for (size_t i = 0; i < stride; ++i) to.totals[i] += parts[i];
      }
    }
    HWY_UNROLL(3)
    for (size_t v = 0; v < 3 && HasSquares; ++v) squares[v].hand_in(&to.squares[v * lanes]);
  }
  return done;
}
#endif

template <class T>
void add_moments(const T* samples, size_t count, Statistic statistic, PlaceTotals& to) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_unsigned_v<T>) {
    const size_t done =
        statistic == Statistic::mean_square ? add_in_pairs<false, true>(samples, count, to)
        : statistic == Statistic::stddev    ? add_in_pairs<true, true>(samples, count, to)
                                            : add_in_pairs<true, false>(samples, count, to);
    samples += done;
    count -= done;
  }
#endif
  // A long row is taken in pieces, so that the second pass finds its samples in the cache.
  constexpr size_t piece = period << 7;
  for (size_t first = 0; first < count; first += piece) {
    const size_t length = std::min(piece, count - first);
    add_terms<int>(samples + first, length, piece, to.totals.data(),
                   [](T sample) HWY_ATTR { return sample; });
    if (!math::needs_squares(statistic)) continue;
    add_terms<math::u64>(samples + first, length, piece, to.squares.data(), [](T sample) HWY_ATTR {
      return static_cast<math::u32>(sample) * static_cast<math::u32>(sample);
    });
  }
}

// The least and the greatest of the samples in each of a vector's lanes. Floats are compared by
// their `float_order` keys. A NaN's key may be the least or the greatest, so both are kept.
template <Statistic Which, class T>
class Candidates {
  static constexpr bool is_float = std::is_same_v<T, float>;
  using Keys = hn::ScalableTag<std::conditional_t<is_float, std::int32_t, T>>;

 public:
  static constexpr bool has_least = is_float || Which != Statistic::max;
  static constexpr bool has_most = is_float || Which != Statistic::min;

  HWY_INLINE void start() {
    using Limits = std::numeric_limits<T>;
    least_ = keys_of(hn::Set(hn::ScalableTag<T>(), is_float ? Limits::infinity() : Limits::max()));
    most_ =
        keys_of(hn::Set(hn::ScalableTag<T>(), is_float ? -Limits::infinity() : Limits::lowest()));
  }

  HWY_INLINE void add(const T* samples) {
    const auto loaded = hn::LoadU(hn::ScalableTag<T>(), samples);
    const auto keys = keys_of(loaded);
    if constexpr (is_float && Which == Statistic::range) {
      const auto is_finite =
          hn::RebindMask(Keys(), hn::Lt(hn::Abs(loaded), hn::Inf(hn::ScalableTag<T>())));
      least_ = hn::IfThenElse(is_finite, hn::Min(least_, keys), least_);
      most_ = hn::IfThenElse(is_finite, hn::Max(most_, keys), most_);
    } else {
      if constexpr (has_least) least_ = hn::Min(least_, keys);
      if constexpr (has_most) most_ = hn::Max(most_, keys);
    }
  }

  /// Calls use(lane, sample) for each candidate.
  template <class Use>
  HWY_INLINE void hand_in(const Use& use) const {
    for (const bool is_least : {true, false}) {
      if (!(is_least ? has_least : has_most)) continue;
      std::array<T, HWY_LANES(T)> found;
      store_bytes(keys_of(is_least ? least_ : most_), Keys(), found.data());
      for (size_t i = 0; i < found.size(); ++i) use(i, found[i]);
    }
  }

 private:
  template <class V>
  static HWY_INLINE hn::Vec<Keys> keys_of(V samples) {
    if constexpr (is_float) {
      return float_order(hn::BitCast(Keys(), samples));
    } else {
      return samples;
    }
  }

  hn::Vec<Keys> least_;
  hn::Vec<Keys> most_;
};

template <Statistic Which, class T>
void add_extremes(const T* samples, size_t count, PlaceTotals& to) {
  const auto hand_in = [&](size_t place, T sample) HWY_ATTR {
    to.totals[place] = std::max<i64>(to.totals[place], math::rank_at<T>(sample, Which, 0));
    if constexpr (Which == Statistic::range)
      to.squares[place] = std::max<i64>(to.squares[place], math::rank_at<T>(sample, Which, 1));
  };
  constexpr size_t lanes = HWY_LANES(T);
  // Three vectors hold whole pixels, unless they have only one lane.
  constexpr size_t vectors = lanes == 1 ? 12 : 3;
  size_t done = 0;
  if (count >= vectors * lanes) {
    Candidates<Which, T> best[vectors];  // NOLINT(modernize-avoid-c-arrays)
    for (size_t v = 0; v < vectors; ++v) best[v].start();
    for (; done + vectors * lanes <= count; done += vectors * lanes) {
      HWY_UNROLL(3)
      for (size_t v = 0; v < vectors; ++v) best[v].add(samples + done + v * lanes);
    }
    HWY_UNROLL(3)
    for (size_t v = 0; v < vectors; ++v)
      best[v].hand_in([&](size_t lane, T sample) HWY_ATTR { hand_in(v * lanes + lane, sample); });
  }
  for (size_t i = 0; done + i < count; ++i) hand_in(i, samples[done + i]);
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
      add_extremes<Statistic::min>(samples, count, to);
    } else if (statistic == Statistic::range) {
      add_extremes<Statistic::range>(samples, count, to);
    } else if (statistic == Statistic::max) {
      add_extremes<Statistic::max>(samples, count, to);
    } else if constexpr (std::is_integral_v<T>) {
      add_moments(samples, count, statistic, to);
    }
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(add_by_place);

void PlaceTotals::add(math::Statistic statistic, Sample type, const std::byte* samples,
                      std::size_t count) {
  // A load that straddles two cache lines takes twice as long, so a long run starts at a line, if a
  // whole number of pixels leads there. Twelve samples are whole pixels in every format.
  constexpr std::size_t least_aligned_samples = 1 << 15;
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

}  // namespace pixfuse::detail::cpu
#endif
