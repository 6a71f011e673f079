// Turns samples into the terms of wide sums, and those sums into terms or samples.

#include <cstring>
#include <type_traits>

#include "backend/cpu/resample/weighted_sums.hpp"
#include "image/format.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/resample/wide_terms.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/weighing_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::i64;
using math::u8;
using std::size_t;

#if HWY_TARGET != HWY_SCALAR

using Int32s = hn::ScalableTag<std::int32_t>;
using LongWords = hn::RepartitionToWide<Int32s>;

// Applies `change` to as many 64-bit sums as a vector has 32-bit lanes, and returns the low half of
// each result.
template <class Change>
HWY_INLINE hn::Vec<Int32s> narrowed(const i64* sums, const Change change) {
  const Int32s d;
  const hn::RebindToUnsigned<LongWords> wide;
  const auto half = [=](size_t first) HWY_ATTR {
    return hn::BitCast(
        d, change(wide, hn::LoadU(wide, reinterpret_cast<const std::uint64_t*>(sums) + first)));
  };
  return hn::ConcatEven(d, half(hn::Lanes(wide)), half(0));
}

HWY_INLINE hn::Vec<Int32s> shifted(const i64* sums, int bits) {
  return narrowed(sums, [=](auto, auto sum) HWY_ATTR { return hn::ShiftRightSame(sum, bits); });
}

// The next three functions do what `math::Weighing` does to integer pixels whose colour alpha
// weights. Each handles as many samples as fill whole vectors, and returns that number.

template <class T>
size_t weigh_samples(const WideRow row, const T* samples, size_t count, int* terms) {
  const Int32s d;
  const AlphaLanes lanes(channel_count(row.work), row.weight_slot);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto values = load_wide(d, samples + i);
    hn::StoreU(lanes.merge(weighted_terms<T>(values, lanes.spread(values)),
                           hn::ShiftLeft<math::term_bits<T>>(values)),
               d, terms + i);
  }
  return i;
}

template <class T>
size_t weigh_columns(const WideRow row, const i64* sums, size_t count, int* terms) {
  const Int32s d;
  const i64 opaque = i64{math::Weighing<T, false>::term(math::Traits<T>::full)}
                     << row.scaling.down_bits;
  const int unit = 1 << (math::term_bits<T> - row.scaling.fraction_bits);
  const AlphaLanes lanes(channel_count(row.work), row.weight_slot);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto is_opaque = narrowed(sums + i, [=](auto wide, auto sum) HWY_ATTR {
      return hn::VecFromMask(wide, hn::Eq(sum, hn::Set(wide, opaque)));
    });
    const auto fine = shifted(sums + i, row.scaling.down_bits);
    const auto rounded = hn::And(hn::Add(fine, hn::Set(d, unit / 2)), hn::Set(d, -unit));
    hn::StoreU(hn::IfVecThenElse(lanes.spread(is_opaque), rounded, fine), d, terms + i);
  }
  return i;
}

// Alpha weights only averages, so a shifted sum fits 32 bits, and there is no offset.
template <class T>
size_t divide_by_alpha(const WideRow row, const i64* sums, size_t count, T* samples) {
  const Int32s d;
  const hn::Rebind<T, Int32s> narrow;
  const AlphaLanes lanes(channel_count(row.work), row.weight_slot);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto sum = shifted(sums + i, row.scaling.last_bits);
    const auto levels =
        lanes.merge(levels_over_alpha<T>(sum, lanes.spread(sum)), levels_of<T>(sum));
    hn::StoreU(hn::DemoteTo(narrow, levels), narrow, samples + i);
  }
  return i;
}

#endif

void row_terms(const WideRow row, const std::byte* memory, size_t pixels, void* out) {
  const int slots = channel_count(row.work);
  visit_sample(row.work.sample, [&]<class T>(T) HWY_ATTR {
    using How = math::Weighing<T, false>;
    const auto* const samples = reinterpret_cast<const T*>(memory);
    auto* const terms = static_cast<typename How::Term*>(out);
    if (row.weight_slot < 0)
      return generate(terms, 0, pixels * slots,
                      [=](size_t i) HWY_ATTR { return How::term(samples[i]); });
    size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
    if constexpr (!How::is_float) i = weigh_samples(row, samples, pixels * slots, terms);
#endif
    for (; i < pixels * slots; i += slots) {
      const T alpha = samples[i + row.weight_slot];
      for (int s = 0; s < 4; ++s) {
        if (s < slots) terms[i + s] = How::term(samples[i + s], alpha);
      }
      terms[i + row.weight_slot] = How::term(alpha);
    }
  });
}

void add_anchors(const float* sums, const float* anchors, size_t count, float* totals) {
  using How = math::Weighing<float, false>;
  if (anchors == nullptr)
    return static_cast<void>(std::memmove(totals, sums, count * sizeof(float)));
  generate(totals, 0, count,
           [=](size_t i) HWY_ATTR { return How::total(sums[i], How::anchor(anchors[i])); });
}

void row_column_terms(const WideRow row, const void* memory, const float* anchors, size_t pixels,
                      void* out) {
  const int slots = channel_count(row.work);
  visit_sample(row.work.sample, [&]<class T>(T) HWY_ATTR {
    using How = math::Weighing<T, false>;
    const auto* const sums = static_cast<const typename How::Sum*>(memory);
    auto* const terms = static_cast<typename How::Term*>(out);
    if constexpr (How::is_float) {
      add_anchors(sums, anchors, pixels * slots, terms);
    } else if (row.weight_slot < 0) {
      generate(terms, 0, pixels * slots,
               [=](size_t i) HWY_ATTR { return How::column_term(sums[i], row.scaling, true); });
    } else {
      size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
      i = weigh_columns<T>(row, sums, pixels * slots, terms);
#endif
      for (; i < pixels * slots; i += slots)
        How::column_terms(sums + i, slots == 2 ? 2 : 4, row.weight_slot, row.scaling, terms + i);
    }
  });
}

template <class T, class Result>
void finish_row(const WideRow row, const void* memory, size_t pixels, std::byte* out) {
  using How = math::Weighing<T, false>;
  const int slots = channel_count(row.work);
  const auto* const sums = static_cast<const typename How::Sum*>(memory);
  auto* const samples = reinterpret_cast<Result*>(out);
  if (row.weight_slot < 0 && How::may_overflow(row.scaling))
    return generate(samples, 0, pixels * slots, [=](size_t i) HWY_ATTR {
      return How::template sample<Result>(How::within_an_int(sums[i], row.scaling), row.scaling);
    });
  if (row.weight_slot < 0)
    return generate(samples, 0, pixels * slots, [=](size_t i) HWY_ATTR {
      return How::template sample<Result>(sums[i], row.scaling);
    });
  size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (!How::is_float && std::is_same_v<T, Result>)
    i = divide_by_alpha(row, sums, pixels * slots, samples);
#endif
  for (; i < pixels * slots; i += slots) {
    std::array<math::Wide<Result>, 4> pixel{};
    How::template samples<Result>(sums + i, slots == 2 ? 2 : 4, row.weight_slot, row.scaling,
                                  pixel.data());
    for (int s = 0; s < 4; ++s) {
      if (s < slots) samples[i + s] = static_cast<Result>(pixel[s]);
    }
  }
}

void row_samples(const WideRow row, void* sums, const float* anchors, size_t pixels,
                 std::byte* out) {
  if (anchors != nullptr)
    add_anchors(static_cast<float*>(sums), anchors, pixels * channel_count(row.work),
                static_cast<float*>(sums));
  if (row.result != row.work.sample) return finish_row<u8, math::s16>(row, sums, pixels, out);
  visit_sample(row.result, [&]<class T>(T) HWY_ATTR { finish_row<T, T>(row, sums, pixels, out); });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(row_terms);
HWY_EXPORT(row_column_terms);
HWY_EXPORT(row_samples);

void make_terms(const WideRow& row, const std::byte* samples, std::size_t pixels, void* terms) {
  HWY_DYNAMIC_DISPATCH(row_terms)(row, samples, pixels, terms);
}

void make_column_terms(const WideRow& row, const void* sums, const float* anchors,
                       std::size_t pixels, void* terms) {
  HWY_DYNAMIC_DISPATCH(row_column_terms)(row, sums, anchors, pixels, terms);
}

void make_samples(const WideRow& row, void* sums, const float* anchors, std::size_t pixels,
                  std::byte* samples) {
  HWY_DYNAMIC_DISPATCH(row_samples)(row, sums, anchors, pixels, samples);
}

}  // namespace pixfuse::detail::cpu
#endif
