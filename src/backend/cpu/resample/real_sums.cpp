#include "backend/cpu/resample/real_sums.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "backend/cpu/work_rows.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"
#include "ir/constant_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/resample/real_sums.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/weighing_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays): GCC can't put NEON's vectors in std::array.

using math::u8;
using std::int32_t;
using std::ptrdiff_t;
using std::size_t;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;

template <bool HasAnchors, bool IsLast>
void sum_float_rows(std::span<const Tap> taps, const float* anchors, size_t count, float offset,
                    float* result) {
  constexpr size_t vectors = 4;
  const FloatTag d;
  for_each_group(count, vectors * band_rows, [=](size_t i) HWY_ATTR {
    Floats bases[vectors];
    Floats sums[vectors];
    HWY_UNROLL(4)
    for (size_t v = 0; v < vectors; ++v) {
      sums[v] = hn::Zero(d);
      bases[v] = HasAnchors ? anchors_of(hn::LoadU(d, anchors + i + v * band_rows)) : hn::Zero(d);
    }
    for (const Tap& tap : taps) {
      const Floats weight = hn::BitCast(d, hn::Set(ColumnTag(), tap.weight));
      HWY_UNROLL(4)
      for (size_t v = 0; v < vectors; ++v) {
        const Floats term = hn::LoadU(d, static_cast<const float*>(tap.row) + i + v * band_rows);
        sums[v] = hn::Add(sums[v], hn::Mul(weight, HasAnchors ? hn::Sub(term, bases[v]) : term));
      }
    }
    HWY_UNROLL(4)
    for (size_t v = 0; v < vectors; ++v) {
      const Floats total = HasAnchors ? hn::Add(bases[v], sums[v]) : sums[v];
      hn::StoreU(IsLast ? canonical(hn::Add(total, hn::Set(d, offset))) : total, d,
                 result + i + v * band_rows);
    }
  });
}

// Does as `sum_float_rows` with anchors, in fewer operations. Returns false if the results must be
// made again, since some may not be finite.
bool sum_finite_rows(std::span<const Tap> taps, const float* anchors, size_t count, float* result,
                     const NextRows next) {
  constexpr size_t vectors = 4;
  const FloatTag d;
  Floats all = hn::Zero(d);
  for_each_aligned_group(result, count, vectors * band_rows, [&](size_t i) HWY_ATTR {
    for (const void* const row : next)
      prefetch_part<vectors * sizeof(Floats)>(row, i * sizeof(float));
    Floats bases[vectors];
    Floats sums[vectors];
    HWY_UNROLL(4)
    for (size_t v = 0; v < vectors; ++v) {
      sums[v] = hn::Zero(d);
      bases[v] = hn::LoadU(d, anchors + i + v * band_rows);
    }
    for (const Tap& tap : taps) {
      if (tap.row == anchors) continue;
      const Floats weight = hn::BitCast(d, hn::Set(ColumnTag(), tap.weight));
      HWY_UNROLL(4)
      for (size_t v = 0; v < vectors; ++v) {
        const Floats term = hn::LoadU(d, static_cast<const float*>(tap.row) + i + v * band_rows);
        sums[v] = hn::Add(sums[v], hn::Mul(weight, hn::Sub(term, bases[v])));
      }
    }
    HWY_UNROLL(4)
    for (size_t v = 0; v < vectors; ++v) {
      sums[v] = hn::Add(bases[v], sums[v]);
      hn::StoreU(sums[v], d, result + i + v * band_rows);
    }
    all = hn::Add(all, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
  });
  return hn::AllTrue(d, hn::IsFinite(all));
}

void sum_any_floats(std::span<const Tap> taps, const float* anchors, size_t count,
                    const float* offset, float* result, NextRows next) {
  // A sum that starts at 0 is never -0, so no offset of 0 need be added.
  if (anchors != nullptr && (offset == nullptr || *offset == 0) &&
      sum_finite_rows(taps, anchors, count, result, next))
    return;
  constexpr std::array routines{sum_float_rows<false, false>, sum_float_rows<false, true>,
                                sum_float_rows<true, false>, sum_float_rows<true, true>};
  routines[(anchors != nullptr ? 2 : 0) + (offset != nullptr ? 1 : 0)](
      taps, anchors, count, offset != nullptr ? *offset : 0, result);
}

void sum_any_integers(std::span<const Tap> taps, Sample type, int dropped_bits, size_t count,
                      int32_t* terms, const NextRows next) {
  // Weights with few fraction bits, as simple scales have, are summed in 32 bits.
  constexpr int short_shift = 7;
  const int idle_bits = dropped_bits - short_shift;
  const bool is_short =
      std::ranges::all_of(taps, [=](const Tap& tap) { return tap.weight % (1 << idle_bits) == 0; });
  visit_sample(type, [&]<class T>(T) HWY_ATTR {
    if constexpr (std::is_integral_v<T>) {
      constexpr size_t vectors = 4;
      const ColumnTag d;
      // add(sum, samples, weight) adds one tap, and end(sum) gives the terms.
      const auto sum_by = [=]<class Sum>(const Sum start, const auto add, const auto end) HWY_ATTR {
        for_each_aligned_group(terms, count, vectors * band_rows, [=](size_t i) HWY_ATTR {
          for (const void* const row : next)
            prefetch_part<vectors * band_rows * sizeof(T)>(row, i * sizeof(T));
          Sum sums[vectors] = {start, start, start, start};
          for (const Tap& tap : taps) {
            HWY_UNROLL(4)
            for (size_t v = 0; v < vectors; ++v)
              add(sums[v], load_wide(d, static_cast<const T*>(tap.row) + i + v * band_rows),
                  tap.weight);
          }
          HWY_UNROLL(4)
          for (size_t v = 0; v < vectors; ++v)
            hn::StoreU(end(sums[v]), d, terms + i + v * band_rows);
        });
      };
      if (is_short) {
        return sum_by(
            hn::Set(d, 1 << (short_shift - 1)),
            [=](Column& sum, Column samples, int32_t weight)
                HWY_ATTR { sum = hn::Add(sum, hn::Mul(samples, hn::Set(d, weight >> idle_bits))); },
            [=](Column sum) HWY_ATTR { return hn::ShiftRight<short_shift>(sum); });
      }
      sum_by(
          LongSums::half_of(dropped_bits),
          [=](LongSums& sum, Column samples, int32_t weight)
              HWY_ATTR { sum.add_product(samples, hn::Set(d, weight)); },
          [=](const LongSums& sum) HWY_ATTR { return sum.shifted(dropped_bits); });
    }
  });
}

// Each row has a lane of the vectors. Results are made a stretch at a time, so that the transposed
// terms stay in the first-level cache.
template <bool IsFloat, int Slots>
class ResizerOf : public BandResizer {
  using Real = std::conditional_t<IsFloat, float, double>;

 public:
  ResizerOf(const Resampling& resampling, Sample type)
      : axis_(resampling.across),
        type_(type),
        unit_(std::ldexp(1, -resampling.scaling.fraction_bits - resampling.scaling.last_bits)),
        stretch_(static_cast<int32_t>(round_up(
            std::max<int>(
                static_cast<int>(1024.0 / sizeof(Real) / std::max(axis_.step, 1.0)) / Slots, 1),
            group))),
        columns_((std::min<size_t>(stretch_ * axis_.step + 2,
                                   axis_.first(axis_.results() - 1) - axis_.first(0)) +
                  axis_.taps + 4) *
                 Slots * band_rows * sizeof(Real)) {}

  [[nodiscard]] int most_rows() const override { return band_rows; }

  void resize(std::span<const std::byte* const> terms,
              std::span<std::byte* const> results) override {
    Band<const u8> sources;
    Band<u8> targets;
    // A short band repeats its last row.
    for (size_t i = 0; i < band_rows; ++i) {
      sources[i] = reinterpret_cast<const u8*>(terms[std::min(i, terms.size() - 1)]);
      targets[i] = reinterpret_cast<u8*>(results[std::min(i, terms.size() - 1)]);
    }
    const int32_t width = axis_.results();
    for (int32_t begin = 0; begin < width; begin += stretch_) {
      const int32_t end = std::min(begin + stretch_, width);
      const int32_t origin = axis_.first(begin);
      transpose(sources, origin - axis_.first(0), axis_.first(end - 1) + axis_.taps - origin);
      for (int32_t x = begin; x < end; x += group) {
        const int count = std::min(group, end - x);
        sum_group(x, count, origin);
        store_group(targets, ptrdiff_t{x} * Slots, count * Slots, ptrdiff_t{width} * Slots);
      }
    }
  }

 private:
  static constexpr int32_t group = 16;  // So many pixels fill whole blocks.

  void transpose(const Band<const u8>& sources, ptrdiff_t first, ptrdiff_t pixels) {
    Real* to = columns_.data<Real>();
    for (ptrdiff_t i = 0; i < pixels * Slots; i += 4) {
      const FourColumns four = load_columns(sources, 4 * (first * Slots + i));
      HWY_UNROLL(4)
      for (int k = 0; k < 4; ++k, to += band_rows) {
        if constexpr (IsFloat) {
          hn::Store(hn::BitCast(FloatTag(), four.at[k]), FloatTag(), to);
        } else {
          Doubles::of(four.at[k]).store(to);
        }
      }
    }
  }

  void sum_group(int32_t x, int count, int32_t origin) {
    const int taps = axis_.taps;
    const int32_t* line =
        &axis_.lines->words()[static_cast<size_t>(x) * (Axis::header_words + taps)];
    const Real* const columns = columns_.data<Real>();
    int32_t* made = made_.data();
    for (int p = 0; p < count;
         ++p, line += Axis::header_words + taps, made += ptrdiff_t{Slots} * band_rows) {
      const Real* const first = columns + ptrdiff_t{line[0] - origin} * Slots * band_rows;
      sum_pixel(first, line + Axis::header_words, taps, line[1], made);
    }
  }

  HWY_INLINE void sum_pixel(const float* terms, const int32_t* weights, int taps, ptrdiff_t anchor,
                            int32_t* made) const {
    const FloatTag d;
    Floats anchors[Slots];
    Floats sums[Slots];
    HWY_UNROLL(4)
    for (int s = 0; s < Slots; ++s) {
      anchors[s] = anchors_of(hn::Load(d, terms + (anchor * Slots + s) * band_rows));
      sums[s] = hn::Zero(d);
    }
    for (int k = 0; k < taps; ++k, terms += ptrdiff_t{Slots} * band_rows) {
      if (!has_weight(weights[k])) continue;
      const Floats weight = hn::BitCast(d, hn::Set(ColumnTag(), weights[k]));
      HWY_UNROLL(4)
      for (ptrdiff_t s = 0; s < Slots; ++s)
        sums[s] = hn::Add(sums[s],
                          hn::Mul(weight, hn::Sub(hn::Load(d, terms + s * band_rows), anchors[s])));
    }
    // A sum that starts at 0 is never -0, so no offset of 0 need be added.
    HWY_UNROLL(4)
    for (ptrdiff_t s = 0; s < Slots; ++s)
      hn::Store(hn::BitCast(ColumnTag(), canonical(hn::Add(anchors[s], sums[s]))), ColumnTag(),
                made + s * band_rows);
  }

  HWY_INLINE void sum_pixel(const double* terms, const int32_t* weights, int taps,
                            ptrdiff_t /*anchor*/, int32_t* made) const {
    Doubles sums[Slots];
    for (Doubles& sum : sums) sum = Doubles::all(0.5);
    for (int k = 0; k < taps; ++k) {
      const Doubles weight = Doubles::all(weights[k] * unit_);
      HWY_UNROLL(4)
      for (int s = 0; s < Slots; ++s, terms += band_rows)
        sums[s].add_product(Doubles::load(terms), weight);
    }
    HWY_UNROLL(4)
    for (ptrdiff_t s = 0; s < Slots; ++s)
      hn::Store(sums[s].floor(), ColumnTag(), made + s * band_rows);
  }

  void store_group(const Band<u8>& targets, ptrdiff_t first, int count,
                   ptrdiff_t row_samples) const {
    if constexpr (IsFloat) {
      store_as<4>(targets, first, count, row_samples);
    } else {
      type_ == Sample::u8 ? store_as<1>(targets, first, count, row_samples)
                          : store_as<2>(targets, first, count, row_samples);
    }
  }

  template <int Size>
  void store_as(const Band<u8>& targets, ptrdiff_t first, int count, ptrdiff_t row_samples) const {
    const ColumnTag d;
    const Column lowest = hn::Set(d, static_cast<int32_t>(lowest_value(type_)));
    const Column full = hn::Set(d, static_cast<int32_t>(full_scale(type_)));
    const int32_t* const made = made_.data();
    const auto level = [=](ptrdiff_t i) HWY_ATTR {
      const Column own = hn::Load(d, made + i * band_rows);
      return IsFloat ? own : hn::Min(hn::Max(own, lowest), full);
    };
    const auto word = [=](ptrdiff_t i) HWY_ATTR {
      if constexpr (Size == 4) return level(i);
      if constexpr (Size == 2)
        return hn::Or(hn::And(level(i), hn::Set(d, 0xffff)), hn::ShiftLeft<16>(level(i + 1)));
      if constexpr (Size == 1)
        return packed_bytes(level(i), level(i + 1), level(i + 2), level(i + 3));
    };
    constexpr int each = 4 / Size;
    for (int i = 0; i < count; i += 4 * each) {
      store_columns_within({{word(i), word(i + each), word(i + 2 * each), word(i + 3 * each)}},
                           targets, (first + i) * Size, row_samples * Size);
    }
  }

  const Axis& axis_;
  Sample type_;
  double unit_;
  int32_t stretch_;
  Buffer columns_;
  HWY_ALIGN std::array<int32_t, size_t{group} * Slots * band_rows> made_{};
};

template <bool IsFloat>
std::unique_ptr<BandResizer> resizer_for(const Resampling& resampling, Format work) {
  switch (channel_count(work)) {
    case 1: return std::make_unique<ResizerOf<IsFloat, 1>>(resampling, work.sample);
    case 2: return std::make_unique<ResizerOf<IsFloat, 2>>(resampling, work.sample);
    case 3: return std::make_unique<ResizerOf<IsFloat, 3>>(resampling, work.sample);
    default: return std::make_unique<ResizerOf<IsFloat, 4>>(resampling, work.sample);
  }
}

std::unique_ptr<BandResizer> make_resizer(const Resampling& resampling, Format work) {
  return work.sample == Sample::f32 ? resizer_for<true>(resampling, work)
                                    : resizer_for<false>(resampling, work);
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(sum_any_floats);
HWY_EXPORT(sum_any_integers);
HWY_EXPORT(make_resizer);

void sum_floats(std::span<const Tap> taps, const float* anchors, std::size_t count,
                const float* offset, float* result, NextRows next) {
  HWY_DYNAMIC_DISPATCH(sum_any_floats)(taps, anchors, count, offset, result, next);
}

void sum_integers(std::span<const Tap> taps, Sample type, int dropped_bits, std::size_t count,
                  std::int32_t* terms, NextRows next) {
  HWY_DYNAMIC_DISPATCH(sum_any_integers)(taps, type, dropped_bits, count, terms, next);
}

std::unique_ptr<BandResizer> BandResizer::make(const Resampling& resampling, Format work) {
  if (std::unique_ptr<BandResizer> near = lane_resizer(resampling, work)) return near;
  return HWY_DYNAMIC_DISPATCH(make_resizer)(resampling, work);
}

}  // namespace pixfuse::detail::cpu
#endif
