// Adds a block of samples to a measurement's counts or integer sums. The compiler vectorises the
// plain loops here for each SIMD target.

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

// The samples that are totalled: those of one array, or their distances from those of another.
template <class T, bool AreDistances>
struct Summands {
  HWY_INLINE T operator[](size_t i) const {
    return AreDistances ? static_cast<T>(math::distance<T>(first[i], second[i])) : first[i];
  }
  [[nodiscard]] HWY_INLINE auto vector_at(size_t i) const {
    const hn::ScalableTag<T> d;
    const auto a = hn::LoadU(d, first + i);
    if constexpr (!AreDistances) return a;
    const auto b = hn::LoadU(d, second + i);
    return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a));
  }

  const T* first;
  const T* second;
};

#if HWY_TARGET != HWY_SCALAR
// If this were inlined, GCC would run out of registers, and keep its callers' sums in memory.
template <class T>
HWY_NOINLINE void add_to_totals(const T* parts, size_t count, i64* totals) {
  for (size_t i = 0; i < count; ++i) totals[i] += static_cast<i64>(parts[i]);
}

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
  /// Stores the halves' sums in order.
  HWY_INLINE void store(hwy::MakeWide<Half>* to) const {
    hn::StoreInterleaved2(lows(), highs(), Tag(), to);
  }

 private:
  hn::Vec<Tag> whole_;
  hn::Vec<Tag> high_;
};

// Sums the squares of 16-bit samples for each lane of their vectors. A square fits 32 bits.
class DeepSquareSums {
 public:
  static constexpr size_t most_turns = 1 << 14;

  // GCC would compile a default constructor for no SIMD target.
  HWY_INLINE DeepSquareSums() {}  // NOLINT(modernize-use-equals-default)

  template <class V>
  HWY_INLINE void add(V first, V second) {
    const hn::ScalableTag<math::u32> d;
    for (const auto pairs : {hn::BitCast(d, first), hn::BitCast(d, second)}) {
      const auto even = hn::And(pairs, hn::Set(d, 0xffff));
      const auto odd = hn::ShiftRight<16>(pairs);
      even_.add(hn::Mul(even, even));
      odd_.add(hn::Mul(odd, odd));
    }
  }

  HWY_INLINE void hand_in(size_t lanes, i64* totals) const {
    std::array<std::uint64_t, HWY_LANES(math::u16)> sums;
    hn::StoreInterleaved4(even_.lows(), odd_.lows(), even_.highs(), odd_.highs(),
                          HalfSums<math::u32>::Tag(), sums.data());
    add_to_totals(sums.data(), lanes, totals);
  }

 private:
  HalfSums<math::u32> even_;
  HalfSums<math::u32> odd_;
};

// Sums the squares of bytes for each lane of their vectors. The same lane of two vectors goes into
// the halves of a word, so that one instruction squares and adds both.
class ByteSquareSums {
  using Words = hn::ScalableTag<std::int32_t>;

 public:
  static constexpr size_t most_turns = 1 << 14;

  HWY_INLINE ByteSquareSums() {
    for (auto& sum : sums_) sum = hn::Zero(Words());
  }

  template <class V>
  HWY_INLINE void add(V first, V second) {
    const hn::ScalableTag<math::u16> d;
    const auto add_to = [&](size_t way, auto pairs) HWY_ATTR {
      const auto even = hn::And(pairs, hn::Set(d, 0xff));
      const auto odd = hn::ShiftRight<8>(pairs);
      sums_[way] = add_products(Words(), even, even, sums_[way]);
      sums_[way + 1] = add_products(Words(), odd, odd, sums_[way + 1]);
    };
    add_to(0, hn::InterleaveLower(d, hn::BitCast(d, first), hn::BitCast(d, second)));
    add_to(2, hn::InterleaveUpper(d, hn::BitCast(d, first), hn::BitCast(d, second)));
  }

  // Interleaving works within each 16 bytes.
  HWY_INLINE void hand_in(size_t lanes, i64* totals) const {
    std::array<std::array<std::int32_t, HWY_LANES(math::u16)>, 2> halves;
    hn::StoreInterleaved2(sums_[0], sums_[1], Words(), halves[0].data());
    hn::StoreInterleaved2(sums_[2], sums_[3], Words(), halves[1].data());
    for (size_t i = 0; i < lanes; ++i) totals[i] += halves[i / 8 % 2][i / 16 * 8 + i % 8];
  }

 private:
  hn::Vec<Words> sums_[4];  // NOLINT(modernize-avoid-c-arrays)
};

// A lane of `HalfSums` has room for the sum of so many samples.
template <class T>
constexpr size_t most_summed = size_t{1} << 8 * sizeof(T);

// Adds up unsigned samples. Three vectors hold whole pixels. Returns how many samples it added.
template <class T>
size_t add_sums(const T* samples, size_t count, PlaceTotals& to) {
  constexpr size_t lanes = HWY_LANES(T);
  constexpr size_t stride = 3 * lanes;
  size_t done = 0;
  while (done + stride <= count) {
    HalfSums<T> sums[3];  // NOLINT(modernize-avoid-c-arrays)
    for (const size_t end = std::min(count, done + stride * most_summed<T>); done + stride <= end;
         done += stride) {
      HWY_UNROLL(3)
      for (size_t v = 0; v < 3; ++v)
        sums[v].add(hn::LoadU(hn::ScalableTag<T>(), samples + done + v * lanes));
    }
    std::array<hwy::MakeWide<T>, stride> parts;
    HWY_UNROLL(3)
    for (size_t v = 0; v < 3; ++v) sums[v].store(&parts[v * lanes]);
    add_to_totals(parts.data(), stride, to.totals.data());
  }
  return done;
}

// Adds up the squares of unsigned samples, and perhaps the samples too. The registers have room for
// only one vector's sums, so each vector starts with a pixel, and its last lanes may go unused.
// Returns how many samples it added.
template <bool HasSums, class T, bool AreDistances>
size_t add_squares(const Summands<T, AreDistances> samples, size_t count, size_t slots,
                   PlaceTotals& to) {
  using SquareSums = std::conditional_t<sizeof(T) == 1, ByteSquareSums, DeepSquareSums>;
  constexpr size_t lanes = HWY_LANES(T);
  constexpr size_t most_turns = std::min(most_summed<T> / 2, SquareSums::most_turns);
  const size_t step = lanes / slots * slots;
  const size_t all_turns = count < lanes ? 0 : (count - lanes + step) / (2 * step);
  size_t done = 0;
  for (size_t turn = 0; turn < all_turns;) {
    SquareSums squares;
    for (const size_t last = std::min(all_turns, turn + SquareSums::most_turns); turn < last;) {
      HalfSums<T> sums;
      for (const size_t end = std::min(last, turn + most_turns); turn < end;
           ++turn, done += 2 * step) {
        const auto first = samples.vector_at(done);
        const auto second = samples.vector_at(done + step);
        squares.add(first, second);
        if constexpr (HasSums) {
          sums.add(first);
          sums.add(second);
        }
      }
      if constexpr (HasSums) {
        std::array<hwy::MakeWide<T>, lanes> parts;
        sums.store(parts.data());
        add_to_totals(parts.data(), step, to.totals.data());
      }
    }
    squares.hand_in(step, to.squares.data());
  }
  return done;
}
#endif

template <class T>
void add_moments(const T* samples, size_t count, [[maybe_unused]] size_t slots, Statistic statistic,
                 PlaceTotals& to) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_unsigned_v<T>) {
    const size_t done =
        math::needs_squares(statistic)
            ? add_squares<true>(Summands<T, false>{samples, nullptr}, count, slots, to)
            : add_sums(samples, count, to);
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

void add_squared_distances(Sample type, const std::byte* first, const std::byte* second,
                           size_t count, size_t slots, PlaceTotals& to) {
  visit_sample(type, [&]<class T>(T) HWY_ATTR {
    if constexpr (std::is_unsigned_v<T>) {
      const Summands<T, true> distances{reinterpret_cast<const T*>(first),
                                        reinterpret_cast<const T*>(second)};
      size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
      done = add_squares<false>(distances, count, slots, to);
#endif
      for (; done < count; done += slots) {
        for (size_t slot = 0; slot < slots; ++slot)
          to.squares[slot] += i64{distances[done + slot]} * distances[done + slot];
      }
    }
  });
}

void add_by_place(Statistic statistic, Sample type, const std::byte* bytes, size_t count,
                  size_t slots, PlaceTotals& to) {
  visit_sample(type, [&]<class T>(T) HWY_ATTR {
    const auto* const samples = reinterpret_cast<const T*>(bytes);
    if (statistic == Statistic::count_nonzero) {
      using Count = hwy::UnsignedFromSize<sizeof(T)>;
      add_terms<Count>(samples, count, std::numeric_limits<Count>::max(), to.totals.data(),
                       [](T sample) HWY_ATTR { return static_cast<Count>(sample != 0 ? 1 : 0); });
    } else if constexpr (std::is_integral_v<T>) {
      add_moments(samples, count, slots, statistic, to);
    }
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(add_by_place);
HWY_EXPORT(add_squared_distances);

void PlaceTotals::add(math::Statistic statistic, Sample type, const std::byte* samples,
                      std::size_t count, std::size_t slots) {
  const auto add_run = [&](std::size_t length) {
    if (math::is_extreme(statistic)) return add_extremes(statistic, type, samples, length);
    HWY_DYNAMIC_DISPATCH(add_by_place)(statistic, type, samples, length, slots, *this);
  };
  // A load that straddles two cache lines takes twice as long, so a long run starts at a line, if a
  // whole number of pixels leads there. Twelve samples are whole pixels in every format.
  constexpr std::size_t least_aligned_samples = 1 << 15;
  const std::size_t size = sample_bytes(type);
  for (std::size_t head = 12; head < period && count >= least_aligned_samples; head += 12) {
    if (reinterpret_cast<std::uintptr_t>(samples) % 64 == 0) break;
    if (reinterpret_cast<std::uintptr_t>(samples + head * size) % 64 != 0) continue;
    add_run(head);
    samples += head * size;
    count -= head;
  }
  add_run(count);
}

void PlaceTotals::add_distances(Sample type, const std::byte* first, const std::byte* second,
                                std::size_t count, std::size_t slots) {
  HWY_DYNAMIC_DISPATCH(add_squared_distances)(type, first, second, count, slots, *this);
}

}  // namespace pixfuse::detail::cpu
#endif
