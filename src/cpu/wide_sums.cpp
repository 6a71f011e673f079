// Weighted sums of floats, and of integers in 64 bits.

#include <cstring>

#include "core/format.hpp"
#include "cpu/weighted_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/wide_sums.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::u8;
using std::size_t;

template <class T, int Count, bool HasAnchors>
void add_some(const Tap* taps, const float* HWY_RESTRICT anchors, size_t count, void* memory) {
  using How = math::Weighing<T, false>;
  using Term = typename How::Term;
  auto* HWY_RESTRICT const sums = static_cast<typename How::Sum*>(memory);
  std::array<const Term*, Count> rows;
  std::array<Term, Count> weights;
  for (int k = 0; k < Count; ++k) {
    rows[k] = static_cast<const Term*>(taps[k].row);
    weights[k] = math::from_bits<T>(taps[k].weight);
  }
  for (size_t i = 0; i < count; ++i) {
    auto sum = sums[i];
    for (int k = 0; k < Count; ++k) {
      if constexpr (HasAnchors) {
        sum += weights[k] * (rows[k][i] - How::anchor(anchors[i]));
      } else {
        sum += static_cast<typename How::Sum>(weights[k]) * rows[k][i];
      }
    }
    sums[i] = sum;
  }
}

template <class T, bool HasAnchors>
void add_all(std::span<const Tap> taps, const float* anchors, size_t count, void* sums) {
  size_t k = 0;
  for (; k + 4 <= taps.size(); k += 4) add_some<T, 4, HasAnchors>(&taps[k], anchors, count, sums);
  for (; k < taps.size(); ++k) add_some<T, 1, HasAnchors>(&taps[k], anchors, count, sums);
}

void add_rows(std::span<const Tap> taps, const float* anchors, bool is_float, size_t count,
              void* sums) {
  if (!is_float) return add_all<u8, false>(taps, nullptr, count, sums);
  if (anchors == nullptr) return add_all<float, false>(taps, nullptr, count, sums);
  add_all<float, true>(taps, anchors, count, sums);
}

void row_terms(const WideRow row, const std::byte* memory, size_t pixels, void* out) {
  const int slots = channel_count(row.work);
  visit_sample(row.work.sample, [&]<class T>(T) HWY_ATTR {
    using How = math::Weighing<T, false>;
    const auto* const samples = reinterpret_cast<const T*>(memory);
    auto* const terms = static_cast<typename How::Term*>(out);
    if (row.weight_slot < 0)
      return generate(terms, 0, pixels * slots,
                      [=](size_t i) HWY_ATTR { return How::term(samples[i]); });
    for (size_t i = 0; i < pixels * slots; i += slots) {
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
      for (size_t i = 0; i < pixels * slots; i += slots)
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
  if (row.weight_slot < 0)
    return generate(samples, 0, pixels * slots, [=](size_t i) HWY_ATTR {
      return How::template sample<Result>(sums[i], row.scaling);
    });
  for (size_t i = 0; i < pixels * slots; i += slots) {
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

HWY_EXPORT(add_rows);
HWY_EXPORT(row_terms);
HWY_EXPORT(row_column_terms);
HWY_EXPORT(row_samples);

void add_taps(std::span<const Tap> taps, const float* anchors, bool is_float, std::size_t count,
              void* sums) {
  HWY_DYNAMIC_DISPATCH(add_rows)(taps, anchors, is_float, count, sums);
}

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
