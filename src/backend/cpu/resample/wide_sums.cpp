// Weighted sums of floats, and of integers in 64 bits.

#include <algorithm>
#include <utility>

#include "backend/cpu/resample/weighted_sums.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/resample/wide_sums.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::i64;
using std::int32_t;
using std::size_t;

template <int Count, bool HasAnchors>
void add_some(const Tap* taps, const float* HWY_RESTRICT anchors, size_t count,
              float* HWY_RESTRICT sums) {
  std::array<const float*, Count> rows;
  std::array<float, Count> weights;
  for (int k = 0; k < Count; ++k) {
    rows[k] = static_cast<const float*>(taps[k].row);
    weights[k] = math::from_bits<float>(taps[k].weight);
  }
  for (size_t i = 0; i < count; ++i) {
    const float anchor = HasAnchors ? math::Weighing<float, false>::anchor(anchors[i]) : 0;
    float sum = sums[i];
    for (int k = 0; k < Count; ++k) sum += weights[k] * (rows[k][i] - anchor);
    sums[i] = sum;
  }
}

template <bool HasAnchors>
void add_all(std::span<const Tap> taps, const float* anchors, size_t count, float* sums) {
  size_t k = 0;
  for (; k + 4 <= taps.size(); k += 4) add_some<4, HasAnchors>(&taps[k], anchors, count, sums);
  for (; k < taps.size(); ++k) add_some<1, HasAnchors>(&taps[k], anchors, count, sums);
}

void add_float_rows(std::span<const Tap> taps, const float* anchors, size_t count, float* sums) {
  (anchors == nullptr ? add_all<false> : add_all<true>)(taps, anchors, count, sums);
}

// Adds the first `pairs` taps, each folded with the tap of equal weight at the other end of `taps`,
// and then the next `singles` taps on their own.
void add_taps(std::span<const Tap> taps, size_t pairs, size_t singles, bool starts, size_t count,
              i64* sums) {
  const auto row = [=](size_t k) HWY_ATTR { return static_cast<const int32_t*>(taps[k].row); };
  const size_t last = taps.size() - 1;
  size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<int32_t> d;
  const hn::RepartitionToWide<decltype(d)> wide;
  const hn::RebindToUnsigned<decltype(wide)> bits;
  const size_t lanes = hn::Lanes(d);
  auto* const out = reinterpret_cast<std::int64_t*>(sums);
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    std::array even{hn::Zero(wide), hn::Zero(wide)};
    std::array odd = even;
    if (!starts) {
      hn::LoadInterleaved2(wide, out + i, even[0], odd[0]);
      hn::LoadInterleaved2(wide, out + i + lanes, even[1], odd[1]);
    }
    const auto load = [=](size_t k, size_t half)
                          HWY_ATTR { return hn::LoadU(d, row(k) + i + half * lanes); };
    const auto add = [&](size_t k, size_t half, auto terms) HWY_ATTR {
      const auto weight = hn::Set(d, taps[k].weight);
      const auto next = hn::BitCast(d, hn::ShiftRight<32>(hn::BitCast(bits, terms)));
      even[half] = hn::Add(even[half], hn::MulEven(terms, weight));
      odd[half] = hn::Add(odd[half], hn::MulEven(next, weight));
    };
    for (size_t k = 0; k < pairs; ++k) {
      add(k, 0, hn::Add(load(k, 0), load(last - k, 0)));
      add(k, 1, hn::Add(load(k, 1), load(last - k, 1)));
    }
    for (size_t k = pairs; k < pairs + singles; ++k) {
      add(k, 0, load(k, 0));
      add(k, 1, load(k, 1));
    }
    hn::StoreInterleaved2(even[0], odd[0], wide, out + i);
    hn::StoreInterleaved2(even[1], odd[1], wide, out + i + lanes);
  }
#endif
  for (; i < count; ++i) {
    i64 sum = starts ? 0 : sums[i];
    for (size_t k = 0; k < pairs + singles; ++k)
      sum += i64{taps[k].weight} * (row(k)[i] + (k < pairs ? row(last - k)[i] : 0));
    sums[i] = sum;
  }
}

void add_integer_rows(std::span<const Tap> taps, bool can_fold, bool starts, size_t count,
                      i64* sums) {
  // The processor's prefetcher can't follow many more rows than this at once.
  constexpr size_t most_rows = 16;
  do {
    const size_t rows = std::min(taps.size(), most_rows);
    size_t pairs = 0;
    while (can_fold && pairs < rows / 2 &&
           taps[pairs].weight == taps[taps.size() - 1 - pairs].weight)
      ++pairs;
    const size_t singles = rows - 2 * pairs;
    add_taps(taps, pairs, singles, std::exchange(starts, false), count, sums);
    taps = taps.subspan(pairs + singles, taps.size() - rows);
  } while (!taps.empty());
}

// Both forms of `sum_pixel` sum four slots however many the pixel has, so as to fill a vector.
HWY_INLINE void sum_pixel(std::span<const int32_t> weights, const float* terms, int slots,
                          const float* anchor, float* totals) {
  using How = math::Weighing<float, false>;
  std::array<float, 4> anchors{};
  if (anchor != nullptr) {
    for (size_t s = 0; s < 4; ++s) anchors[s] = How::anchor(anchor[s]);
  }
  std::array<float, 4> sums{};
  for (const int32_t weight : weights) {
    for (size_t s = 0; s < 4; ++s)
      sums[s] = How::add(sums[s], math::from_bits<float>(weight), terms[s], anchors[s]);
    terms += slots;
  }
  for (size_t s = 0; s < 4; ++s) totals[s] = How::total(sums[s], anchors[s]);
}

HWY_INLINE void sum_pixel(std::span<const int32_t> weights, const int32_t* terms, int slots,
                          const int32_t* /*anchor*/, i64* totals) {
  const hn::CappedTag<std::int64_t, 4> wide;
  for (size_t s = 0; s < 4; s += hn::Lanes(wide)) {
    auto sum = hn::Zero(wide);
    for (size_t k = 0; k < weights.size(); ++k) {
      const auto some = load_wide(wide, terms + k * slots + s);
#if HWY_TARGET == HWY_SCALAR
      sum = hn::Add(sum, hn::Set(wide, hn::GetLane(some) * weights[k]));
#else
      const hn::Repartition<int32_t, decltype(wide)> d;
      sum = hn::Add(sum, hn::MulEven(hn::BitCast(d, some), hn::Set(d, weights[k])));
#endif
    }
    hn::StoreU(sum, wide, reinterpret_cast<std::int64_t*>(totals) + s);
  }
}

template <class Term, class Sum>
void stretch(const Axis& axis, int slots, const void* line, bool has_anchors, void* sums) {
  const std::span<const int32_t> words = axis.lines->words();
  const size_t taps = axis.taps;
  const std::ptrdiff_t start = words[0];
  auto* out = static_cast<Sum*>(sums);
  for (size_t at = 0; at < words.size(); at += Axis::header_words + taps, out += slots) {
    const Term* const terms = static_cast<const Term*>(line) + (words[at] - start) * slots;
    sum_pixel(words.subspan(at + Axis::header_words, taps), terms, slots,
              has_anchors ? terms + std::ptrdiff_t{words[at + 1]} * slots : nullptr, out);
  }
}

void stretch_terms(const Axis& axis, Format work, const void* terms, bool has_anchors, void* sums) {
  const auto routine = work.sample == Sample::f32 ? stretch<float, float> : stretch<int32_t, i64>;
  routine(axis, channel_count(work), terms, has_anchors, sums);
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(add_float_rows);
HWY_EXPORT(add_integer_rows);
HWY_EXPORT(stretch_terms);

void add_taps(std::span<const Tap> taps, const float* anchors, std::size_t count, float* sums) {
  HWY_DYNAMIC_DISPATCH(add_float_rows)(taps, anchors, count, sums);
}

void add_taps(std::span<const Tap> taps, bool can_fold, bool starts, std::size_t count,
              math::i64* sums) {
  HWY_DYNAMIC_DISPATCH(add_integer_rows)(taps, can_fold, starts, count, sums);
}

void resample_wide(const Axis& axis, Format work, const void* terms, bool has_anchors, void* sums) {
  HWY_DYNAMIC_DISPATCH(stretch_terms)(axis, work, terms, has_anchors, sums);
}

}  // namespace pixfuse::detail::cpu
#endif
