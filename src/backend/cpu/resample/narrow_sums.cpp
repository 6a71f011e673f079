// Weighted sums of 8-bit pictures, by multiplying pairs of 16-bit terms.

#include <algorithm>
#include <memory>
#include <numeric>

#include "backend/cpu/resample/weighted_sums.hpp"
#include "backend/cpu/work_rows.hpp"
#include "base/integers.hpp"
#include "ir/constant_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/resample/narrow_sums.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/resample/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::u8;
using std::int32_t;
using std::size_t;

using std::int16_t;

#if HWY_TARGET == HWY_SCALAR

template <class Term, bool IsFolded, bool Prefetches = false>
void weigh_rows(const TapPairs& taps, const void* const* rows, size_t count,
                NarrowRounding rounding, void* result, NextRows /*next*/) {
  for (size_t i = 0; i < count; ++i) {
    int32_t sum = rounding.bias + static_cast<const Term*>(rows[taps.odd_tap])[i] * taps.odd_weight;
    for (const TapPairs::Pair& pair : taps.pairs) {
      const auto term = [&](int k) {
        const auto at = [&](int tap) { return static_cast<const Term*>(rows[pair.taps[tap]])[i]; };
        return IsFolded ? at(k) + at(k + 2) : at(k);
      };
      sum += term(0) * static_cast<int16_t>(pair.weights) + term(1) * (pair.weights >> 16);
    }
    if (rounding.result == Sample::u8) {
      static_cast<u8*>(result)[i] = math::saturate<u8>(sum >> rounding.shift);
    } else {
      static_cast<int16_t*>(result)[i] = math::saturate<math::s16>(sum >> rounding.shift);
    }
  }
}

void resample_row(const Axis& axis, int slots, const int16_t* terms, size_t /*term_count*/,
                  std::shared_ptr<void>& /*layout*/, int32_t* /*spare*/, NarrowRounding rounding,
                  u8* result, const void* /*next_result*/) {
  for (int32_t x = 0; x < axis.results(); ++x) {
    const std::span<const int32_t> weights = axis.weights(x);
    const int16_t* const first = terms + std::ptrdiff_t{axis.first(x) - axis.first(0)} * slots;
    for (int s = 0; s < slots; ++s) {
      int32_t sum = rounding.bias;
      for (size_t k = 0; k < weights.size(); ++k) sum += weights[k] * first[k * slots + s];
      *result++ = math::saturate<u8>(sum >> rounding.shift);
    }
  }
}

#else

constexpr size_t group_vectors = std::min<size_t>(4, least_row_samples / HWY_LANES(int16_t));

// The interleaving works within 16-byte blocks, and so does the packing, which therefore restores
// the samples' order.
template <class Term, bool IsFolded, bool Prefetches = false>
void weigh_rows(const TapPairs& taps, const void* const* rows, size_t count,
                const NarrowRounding rounding, void* result, const NextRows next) {
  const hn::ScalableTag<int16_t> d;
  const hn::RepartitionToWide<decltype(d)> wide;
  const hn::Rebind<u8, decltype(d)> bytes;
  const size_t lanes = hn::Lanes(d);
  const std::span<const TapPairs::Pair> pairs = taps.pairs;
  const int odd_tap = taps.odd_tap;
  const int32_t odd_weight = taps.odd_weight & 0xffff;
  for_each_group(count, group_vectors * lanes, [=](size_t i) HWY_ATTR {
    std::array<hn::Vec<decltype(wide)>, 2 * group_vectors> sums;
    sums.fill(hn::Set(wide, rounding.bias));
    for (const void* const row : next) prefetch_past(row, i);
    const auto load = [=](int tap, size_t v) HWY_ATTR {
      return load_wide(d, static_cast<const Term*>(rows[tap]) + i + v * lanes);
    };
    const auto add = [&](size_t v, auto a, auto b, int32_t weights) HWY_ATTR {
      sums[2 * v] =
          add_products(wide, hn::InterleaveLower(d, a, b), hn::Set(wide, weights), sums[2 * v]);
      sums[2 * v + 1] =
          add_products(wide, hn::InterleaveUpper(d, a, b), hn::Set(wide, weights), sums[2 * v + 1]);
    };
    for (const TapPairs::Pair& pair : pairs) {
      if constexpr (Prefetches) {
        for (const int tap : {pair.taps[0], pair.taps[1]})
          hwy::Prefetch(static_cast<const Term*>(rows[tap]) +
                        std::min(i + 2 * group_vectors * lanes, count - 1));
      }
      HWY_UNROLL(4)
      for (size_t v = 0; v < group_vectors; ++v) {
        const auto term = [&](int k) HWY_ATTR {
          const auto own = load(pair.taps[k], v);
          return IsFolded ? hn::Add(own, load(pair.taps[k + 2], v)) : own;
        };
        add(v, term(0), term(1), pair.weights);
      }
    }
    if (odd_weight != 0) {
      HWY_UNROLL(4)
      for (size_t v = 0; v < group_vectors; ++v) add(v, load(odd_tap, v), hn::Zero(d), odd_weight);
    }
    HWY_UNROLL(4)
    for (size_t v = 0; v < group_vectors; ++v) {
      const auto packed = hn::ReorderDemote2To(d, hn::ShiftRightSame(sums[2 * v], rounding.shift),
                                               hn::ShiftRightSame(sums[2 * v + 1], rounding.shift));
      if (rounding.result == Sample::u8) {
        hn::StoreU(hn::DemoteTo(bytes, packed), bytes, static_cast<u8*>(result) + i + v * lanes);
      } else {
        hn::StoreU(packed, d, static_cast<int16_t*>(result) + i + v * lanes);
      }
    }
  });
}

using Words32 = hn::ScalableTag<int32_t>;

// An axis's weights, in pairs. They are laid out for whole vectors of results if the first taps of
// each such vector lie within `most_reach` vectors of terms, and otherwise pixel by pixel.
struct TapLayout {
  static constexpr size_t most_reach = 4;

  TapLayout(const Axis& axis, size_t slots)
      : pairs(ceil_div(axis.taps, 2)), samples(axis.results() * slots) {
    const size_t lanes = hn::Lanes(Words32());
    const auto term_of = [&](size_t sample) {
      sample = std::min(sample, samples - 1);
      return (axis.first(static_cast<int32_t>(sample / slots)) - axis.first(0)) * slots +
             sample % slots;
    };
    const auto add_pair = [&](size_t x, size_t pair) {
      const std::span<const int32_t> line = axis.weights(static_cast<int32_t>(x));
      const int32_t second = 2 * pair + 1 < line.size() ? line[2 * pair + 1] : 0;
      words.push_back(second * 65536 + (line[2 * pair] & 0xffff));
    };
    for_each_group(samples, lanes, [&](size_t first) HWY_ATTR {
      if (reach() > most_reach) return;
      size_t least = SIZE_MAX;
      for (size_t i = first; i < first + lanes; ++i) least = std::min(least, term_of(i));
      starts.push_back(least);
      for (size_t i = first; i < first + lanes; ++i) {
        words.push_back(static_cast<int32_t>(term_of(i) - least));
        farthest = std::max(farthest, term_of(i) - least);
      }
      for (size_t k = 0; k < pairs * lanes; ++k)
        add_pair(std::min(first + k % lanes, samples - 1) / slots, k / lanes);
    });
    if (reach() <= most_reach) return;
    starts.clear();
    words.clear();
    for (size_t x = 0; x < samples / slots; ++x) {
      starts.push_back(term_of(x * slots));
      for (size_t k = 0; k < pairs; ++k) add_pair(x, k);
    }
  }

  // The most vectors of terms that one vector of results picks from.
  [[nodiscard]] size_t reach() const { return farthest / band_rows + 1; }

  size_t pairs;
  size_t samples;
  size_t farthest = 0;  // The greatest offset of a first tap from its vector's start.
  std::vector<size_t> starts;
  // The pairs of weights. In the layout for vectors, each vector's weights follow the offsets of
  // its first taps from its entry in `starts`.
  std::vector<int32_t, LineAllocator<int32_t> > words;
};

// Picks each lane's pair from terms that are packed in pairs already.
template <int Reach>
struct PackedPairs {
  using Term = int32_t;

  HWY_INLINE PackedPairs(const int32_t* places, size_t /*slots*/) : pick(places) {}

  LanePicker<Reach> pick;
};

#if HWY_TARGET == HWY_AVX3
// Picks the two terms of each lane's pair from so many vectors of single terms.
template <int Vectors>
struct SingleTerms {
  using Term = int16_t;

  HWY_INLINE SingleTerms(const int32_t* firsts, size_t slots) {
    const Words32 d;
    const auto first = hn::Load(d, firsts);
    places =
        hn::Or(first, hn::ShiftLeft<16>(hn::Add(first, hn::Set(d, static_cast<int32_t>(slots)))));
  }

  HWY_INLINE Column pick(const int16_t* terms) const {
    const Column early = load_bytes(Words32(), terms);
    if constexpr (Vectors == 1) return {_mm512_permutexvar_epi16(places.raw, early.raw)};
    return {_mm512_permutex2var_epi16(early.raw, places.raw,
                                      load_bytes(Words32(), terms + HWY_LANES(int16_t)).raw)};
  }

  Column places;
};
#endif

// `Pairs` is the count of pairs of taps, or 0 for any count.
template <class Source, size_t Pairs>
void scale_by_vectors(const TapLayout& how, const typename Source::Term* terms, size_t slots,
                      const NarrowRounding rounding, u8* result, const void* next_result) {
  const Words32 d;
  const hn::Rebind<u8, Words32> bytes;
  const size_t lanes = hn::Lanes(d);
  const size_t pairs = Pairs != 0 ? Pairs : how.pairs;
  const size_t* start = how.starts.data();
  const int32_t* words = how.words.data();
  for_each_group(how.samples, lanes, [&](size_t i) HWY_ATTR {
    prefetch_past(next_result, i);
    const Source source(words, slots);
    auto sum = hn::Set(d, rounding.bias);
    const auto* from = terms + *start++;
    words += lanes;
    for (size_t k = 0; k < pairs; ++k, from += 2 * slots, words += lanes)
      sum = add_products(d, source.pick(from), hn::Load(d, words), sum);
    hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRightSame(sum, rounding.shift)), bytes, result + i);
  });
}

template <class Source>
constexpr std::array scalers{scale_by_vectors<Source, 0>, scale_by_vectors<Source, 1>,
                             scale_by_vectors<Source, 2>};

void scale_by_pixels(const TapLayout& how, const int32_t* terms, size_t slots,
                     const NarrowRounding rounding, u8* result) {
  const hn::FixedTag<int32_t, 4> d;
  const hn::FixedTag<u8, 4> bytes;
  const size_t pairs = how.pairs;
  const int32_t* weights = how.words.data();
  const u8* const end = result + how.samples;
  for (const size_t start : how.starts) {
    auto sum = hn::Set(d, rounding.bias);
    for (size_t k = 0; k < pairs; ++k)
      sum =
          add_products(d, hn::LoadU(d, terms + start + 2 * k * slots), hn::Set(d, *weights++), sum);
    const auto pixel = hn::DemoteTo(bytes, hn::ShiftRightSame(sum, rounding.shift));
    if (end - result >= 4) {
      hn::StoreU(pixel, bytes, result);
    } else {
      std::array<u8, 4> last{};
      hn::StoreU(pixel, bytes, last.data());
      std::copy_n(last.begin(), slots, result);
    }
    result += slots;
  }
}

void resample_row(const Axis& axis, int slots, const int16_t* terms, size_t term_count,
                  std::shared_ptr<void>& layout, int32_t* spare, NarrowRounding rounding,
                  u8* result, const void* next_result) {
  static std::array<char, 5> owners;
  if (!layout)
    layout = axis.lines->copy_without_waiting(
        &owners[slots], [&] { return std::make_shared<TapLayout>(axis, slots); });
  const auto& how = *static_cast<const TapLayout*>(layout.get());

  const size_t pairs = how.pairs <= 2 ? how.pairs : 0;
#if HWY_TARGET == HWY_AVX3
  if (const size_t vectors = (how.farthest + slots) / HWY_LANES(int16_t) + 1; vectors <= 2)
    return (vectors == 1 ? scalers<SingleTerms<1> > : scalers<SingleTerms<2> >)[pairs](
        how, terms, slots, rounding, result, next_result);
#endif

  // Packs each term into one word with the next pixel's term for the same channel.
  const Words32 d;
  const auto* const halves = reinterpret_cast<const std::uint16_t*>(terms);
  for (size_t i = 0; i < term_count; i += hn::Lanes(d))
    hn::StoreU(
        hn::Or(load_wide(d, halves + i), hn::ShiftLeft<16>(load_wide(d, halves + i + slots))), d,
        spare + i);

  if (how.reach() > TapLayout::most_reach)
    return scale_by_pixels(how, spare, slots, rounding, result);
  constexpr std::array routines{scalers<PackedPairs<1> >, scalers<PackedPairs<2> >,
                                scalers<PackedPairs<3> >, scalers<PackedPairs<4> >};
  routines[how.reach() - 1][pairs](how, spare, slots, rounding, result, next_result);
}

#endif

void weigh_any_rows(const TapPairs& taps, const void* const* rows, Sample terms, size_t count,
                    NarrowRounding rounding, void* result, NextRows next) {
  // So many rows don't stay in the cache, and the processor's own prefetching can't follow them
  // all.
  constexpr size_t most_cached_pairs = 128;
  if (terms == Sample::u8 && !taps.is_folded && taps.pairs.size() > most_cached_pairs)
    return weigh_rows<u8, false, true>(taps, rows, count, rounding, result, next);
  constexpr std::array routines{weigh_rows<u8, false>, weigh_rows<u8, true>,
                                weigh_rows<int16_t, false>, weigh_rows<int16_t, true>};
  routines[(terms == Sample::u8 ? 0 : 2) + (taps.is_folded ? 1 : 0)](taps, rows, count, rounding,
                                                                     result, next);
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(weigh_any_rows);
HWY_EXPORT(resample_row);

void TapPairs::assign(std::span<const std::int32_t> weights, bool can_fold) {
  const auto zeros = static_cast<int>(weights.size());
  singles_.clear();
  folded_.clear();
  for (int i = 0; i < zeros; ++i) {
    if (weights[i] == 0) continue;
    singles_.push_back({i, zeros});
    const int mirror = zeros - 1 - i;
    if (mirror == i || weights[mirror] != weights[i]) {
      folded_.push_back({i, zeros});
    } else if (i < mirror) {
      folded_.push_back({i, mirror});
    }
  }
  // Folding adds two taps that have the same weight before multiplying. A folded pair takes 1.5
  // times as long as a plain one, so folding must save at least a third of the pairs.
  is_folded =
      can_fold && 3 * ceil_div(std::ssize(folded_), 2) <= 2 * ceil_div(std::ssize(singles_), 2);
  auto& terms = is_folded ? folded_ : singles_;
  const bool has_odd = terms.size() % 2 == 1 && terms.back()[1] == zeros;
  odd_tap = has_odd ? terms.back()[0] : zeros;
  odd_weight = has_odd ? weights[odd_tap] : 0;
  if (has_odd) terms.pop_back();
  pairs.clear();
  for (std::size_t i = 0; i < terms.size(); i += 2) {
    const bool is_last = i + 1 == terms.size();
    const auto [a, a_mirror] = terms[i];
    const auto [b, b_mirror] = terms[is_last ? i : i + 1];
    pairs.push_back(
        {{a, b, a_mirror, b_mirror}, (is_last ? 0 : weights[b] * 65536) + (weights[a] & 0xffff)});
  }
}

NarrowRounding last_rounding(const math::Scaling& scaling, Sample result) {
  const int shift = scaling.fraction_bits + scaling.last_bits;
  return {static_cast<std::int32_t>(scaling.offset + (1 << shift >> 1)), shift, result};
}

void weigh_narrow(const TapPairs& pairs, std::span<const void* const> rows, Sample terms,
                  std::size_t count, NarrowRounding rounding, void* result, NextRows next) {
  HWY_DYNAMIC_DISPATCH(weigh_any_rows)(pairs, rows.data(), terms, count, rounding, result, next);
}

void resample_narrow(const Axis& axis, int slots, const std::int16_t* terms, std::size_t term_count,
                     std::shared_ptr<void>& layout, std::int32_t* spare, NarrowRounding rounding,
                     math::u8* result, const void* next_result) {
  HWY_DYNAMIC_DISPATCH(resample_row)
  (axis, slots, terms, term_count, layout, spare, rounding, result, next_result);
}

}  // namespace pixfuse::detail::cpu
#endif
