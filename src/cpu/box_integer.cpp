// The box filter on integers. A band keeps the whole window's sum for each sample of one row. To
// move down a row, it takes the row that enters the window less the row that leaves, sums that
// difference across the window, and adds it in. Differences need fewer bits than sums, so up to
// radius 63 most of the work on 8-bit images is in 16-bit lanes.

#include <algorithm>
#include <bit>
#include <vector>

#include "core/buffer.hpp"
#include "core/format.hpp"
#include "core/integers.hpp"
#include "cpu/box.hpp"
#include "cpu/work_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/box_integer.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "cpu/row_sums_inl.hpp"
#include "cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::size_t;

template <class T, class Sum>
HWY_INLINE T rounded_mean(Sum sum, Sum weight, float reciprocal) {
  return static_cast<T>(math::rounded_mean<T>(sum, weight, reciprocal));
}

// How samples become terms, and sums become samples, when every channel is averaged alone.
template <class T, class Difference, class Sum>
class PlainMean {
 public:
  PlainMean(int slots, int64_t area) : slots_(slots), area_(area) {}

  void add_terms(const T* HWY_RESTRICT row, Sum times, size_t pixels, Sum* HWY_RESTRICT sums) const {
    const size_t count = pixels * slots_;
    for (size_t i = 0; i < count; ++i) sums[i] = static_cast<Sum>(sums[i] + times * row[i]);
  }

  void subtract(const T* entering, const T* leaving, size_t pixels, Difference* out) const {
    if constexpr (sizeof(Difference) == 8) {
      const size_t count = pixels * slots_;
      for (size_t i = 0; i < count; ++i) out[i] = entering[i] - leaving[i];
    } else {
      for_each_vector<Difference>(pixels * slots_, [=](auto d, size_t i) HWY_ATTR {
        hn::StoreU(hn::Sub(load_wide(d, entering + i), load_wide(d, leaving + i)), d, out + i);
      });
    }
  }

  void update(const Difference* HWY_RESTRICT changes, size_t pixels, Sum* HWY_RESTRICT sums,
              T* HWY_RESTRICT means) const {
    const size_t count = pixels * slots_;
    const float reciprocal = 1.0F / static_cast<float>(area_);
    if constexpr (sizeof(Sum) == 2) {
      update_16_bit(changes, count, sums, means);
    } else if constexpr (sizeof(Difference) == 2) {
      // The float product is within 2.3e-5 of the mean, and no mean of at most 127² bytes is
      // nearer than 3.1e-5 to a half.
      for_each_vector<Sum>(count, [=](auto d, size_t i) HWY_ATTR {
        const hn::RebindToFloat<decltype(d)> real;
        const auto sum = hn::Add(hn::LoadU(d, sums + i), load_wide(d, changes + i));
        hn::StoreU(sum, d, sums + i);
        const auto mean = hn::Mul(hn::ConvertTo(real, sum), hn::Set(real, reciprocal));
        store_narrow(hn::NearestInt(mean), d, means + i);
      });
    } else {
      const auto area = static_cast<Sum>(area_);
      for (size_t i = 0; i < count; ++i) {
        sums[i] += changes[i];
        means[i] = rounded_mean<T>(sums[i], area, reciprocal);
      }
    }
  }

 private:
  // The sums are unsigned here. The multiplier is exact for every area from 3² to 15².
  void update_16_bit(const int16_t* changes, size_t count, int16_t* sums, T* means) const {
    const int shift = std::bit_width(static_cast<unsigned>(area_)) - 1;
    const auto multiplier = static_cast<math::u16>(ceil_div(int64_t{1} << (16 + shift), area_));
    const auto half = static_cast<math::u16>(area_ / 2);
    for_each_vector<int16_t>(count, [=](auto d, size_t i) HWY_ATTR {
      const hn::RebindToUnsigned<decltype(d)> du;
      const auto sum = hn::Add(hn::LoadU(d, sums + i), hn::LoadU(d, changes + i));
      hn::StoreU(sum, d, sums + i);
      const auto scaled =
          hn::MulHigh(hn::Add(hn::BitCast(du, sum), hn::Set(du, half)), hn::Set(du, multiplier));
      store_narrow(hn::BitCast(d, hn::ShiftRightSame(scaled, shift)), d, means + i);
    });
  }

  size_t slots_;
  int64_t area_;
};

// The same, for colour weighted by alpha. Plain loops, which the compiler vectorises.
template <class T, class Sum, int Slots, int AlphaSlot>
class WeightedMean {
 public:
  explicit WeightedMean(int64_t area) : area_(static_cast<Sum>(area)) {}

  void add_terms(const T* HWY_RESTRICT row, Sum times, size_t pixels, Sum* HWY_RESTRICT sums) const {
    for (size_t i = 0; i < pixels * Slots; i += Slots) {
      for (int c = 0; c < Slots; ++c) sums[i + c] += times * term(row + i, c);
    }
  }

  void subtract(const T* HWY_RESTRICT entering, const T* HWY_RESTRICT leaving, size_t pixels,
                Sum* HWY_RESTRICT out) const {
    for (size_t i = 0; i < pixels * Slots; i += Slots) {
      for (int c = 0; c < Slots; ++c) out[i + c] = term(entering + i, c) - term(leaving + i, c);
    }
  }

  void update(const Sum* HWY_RESTRICT changes, size_t pixels, Sum* HWY_RESTRICT sums,
              T* HWY_RESTRICT means) const {
    const Sum area = area_;
    const float area_reciprocal = 1.0F / static_cast<float>(area);
    for (size_t i = 0; i < pixels * Slots; i += Slots) {
      for (int c = 0; c < Slots; ++c) sums[i + c] += changes[i + c];
      const Sum alpha = sums[i + AlphaSlot];
      const Sum weight = std::max<Sum>(alpha, 1);
      const float reciprocal = 1.0F / static_cast<float>(weight);
      for (int c = 0; c < Slots; ++c) {
        means[i + c] = c == AlphaSlot ? rounded_mean<T>(alpha, area, area_reciprocal)
                                      : rounded_mean<T>(alpha > 0 ? sums[i + c] : 0, weight, reciprocal);
      }
    }
  }

 private:
  static HWY_INLINE Sum term(const T* pixel, int slot) {
    return slot == AlphaSlot ? Sum{pixel[slot]} : Sum{pixel[slot]} * pixel[AlphaSlot];
  }

  Sum area_;
};

// Sums the first row's window: down each column, with a repeated row added only once, then across.
template <class T, class Sum, class Mean>
void first_sums(const Band& band, const Mean& mean, RowReader& reader, Sum* sums) {
  const BoxFilter& box = *band.stage.box;
  const int32_t width = band.input.view.width;
  const size_t slots = channel_count(band.stage.work);
  std::vector<Sum> columns(width * slots);
  for (const auto& [y, times] : window_members(band.begin, band.input.image_height, box)) {
    mean.add_terms(reinterpret_cast<const T*>(reader.row(y)), static_cast<Sum>(times), width,
                   columns.data());
  }

  const std::vector<T> border_pixel(slots, static_cast<T>(box.border_value));
  std::array<Sum, 4> border_column{};
  mean.add_terms(border_pixel.data(), static_cast<Sum>(box.window()), 1, border_column.data());
  RowSums<Sum>(width, slots, box, border_column)
      .run([&](int32_t x, size_t pixels, Sum* out)
               HWY_ATTR { std::copy_n(&columns[x * slots], pixels * slots, out); },
           [&](int32_t x, size_t pixels, const Sum* row)
               HWY_ATTR { std::copy_n(row, pixels * slots, sums + x * slots); });
}

template <class T, class Difference, class Sum, class Mean>
void slide_down(const Band& band, const Mean& mean) {
  const BoxFilter& box = *band.stage.box;
  const int32_t width = band.input.view.width;
  const size_t slots = channel_count(band.stage.work);
  RowReader reader(band);
  RowWriter writer(band);
  const Buffer sum_memory(width * slots * sizeof(Sum));
  Sum* const sums = sum_memory.data<Sum>();
  first_sums<T>(band, mean, reader, sums);

  // A constant border's columns don't change from row to row.
  RowSums<Difference> across(width, slots, box, {});
  for (int32_t y = band.begin; y < band.end; ++y) {
    const auto* const entering = reinterpret_cast<const T*>(reader.row(y + box.radius));
    const auto* const leaving =
        y == band.begin ? entering : reinterpret_cast<const T*>(reader.row(y - box.radius - 1));
    T* const means = reinterpret_cast<T*>(writer.start(y));
    across.run(
        [&](int32_t x, size_t pixels, Difference* out)
            HWY_ATTR { mean.subtract(entering + x * slots, leaving + x * slots, pixels, out); },
        [&](int32_t x, size_t pixels, const Difference* changes)
            HWY_ATTR { mean.update(changes, pixels, sums + x * slots, means + x * slots); });
    writer.finish(y);
  }
}

template <class T, class Difference, class Sum>
void run_plain(const Band& band) {
  const PlainMean<T, Difference, Sum> mean(channel_count(band.stage.work), band.stage.box->area());
  slide_down<T, Difference, Sum>(band, mean);
}

template <class T, class Sum>
void run_weighted(const Band& band) {
  const int64_t area = band.stage.box->area();
  switch (slots_of(band.stage.work).alpha) {
    case 0: return slide_down<T, Sum, Sum>(band, WeightedMean<T, Sum, 4, 0>(area));
    case 1: return slide_down<T, Sum, Sum>(band, WeightedMean<T, Sum, 2, 1>(area));
    default: return slide_down<T, Sum, Sum>(band, WeightedMean<T, Sum, 4, 3>(area));
  }
}

template <class T>
void run_on(const Band& band) {
  const BoxFilter& box = *band.stage.box;
  const bool fits_32_bits = box.sums_fit_31_bits(band.stage.work.sample);
  if constexpr (sizeof(T) == 1) {
    if (box.weighted && fits_32_bits) return run_weighted<T, int32_t>(band);
    if (!box.weighted && box.radius <= 7) return run_plain<T, int16_t, int16_t>(band);
    if (!box.weighted && box.radius <= 63) return run_plain<T, int16_t, int32_t>(band);
  }
  if (box.weighted) return run_weighted<T, int64_t>(band);
  if (fits_32_bits) return run_plain<T, int32_t, int32_t>(band);
  run_plain<T, int64_t, int64_t>(band);
}

void integer_band(const Band& band) {
  switch (band.stage.work.sample) {
    case Sample::u8: return run_on<math::u8>(band);
    case Sample::u16: return run_on<math::u16>(band);
    default: return run_on<math::s16>(band);
  }
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(integer_band);

void box_on_integers(const Band& band) {
  HWY_DYNAMIC_DISPATCH(integer_band)(band);
}

}  // namespace pixfuse::detail::cpu
#endif
