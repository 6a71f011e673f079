// The box filter on integers. A strip keeps the whole window's sum for each sample of one row. To
// move down a row, it takes the row that enters the window less the row that leaves, sums that
// difference across the window, and adds it in. Differences need fewer bits than sums, so up to
// radius 63 most of the work on 8-bit images is in 16-bit lanes.

#include <algorithm>
#include <bit>
#include <type_traits>
#include <vector>

#include "backend/cpu/filters.hpp"
#include "backend/cpu/row_scans.hpp"
#include "backend/cpu/work_rows.hpp"
#include "base/buffer.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/box/box_integer.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/box/row_sums_inl.hpp"
#include "backend/cpu/weighing_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::size_t;

// Adding this to a small float leaves its nearest integer in the low bits.
constexpr float to_integer = 12582912;

template <class T, class Sum>
HWY_INLINE T rounded_mean(Sum sum, Sum weight, float reciprocal) {
  return static_cast<T>(math::rounded_mean<T>(sum, weight, reciprocal));
}

// Turns samples into terms, and sums into samples, when every channel is averaged on its own.
template <class T, class Difference, class Sum>
class PlainMean {
 public:
  PlainMean(int slots, int64_t area) : slots_(slots), area_(area) {}

  void add_terms(const T* HWY_RESTRICT row, Sum times, size_t pixels,
                 Sum* HWY_RESTRICT sums) const {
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

  void update(const Windows<Difference> changes, size_t pixels, Sum* HWY_RESTRICT sums,
              T* HWY_RESTRICT means, Upcoming upcoming) const {
    const size_t count = pixels * slots_;
    const float reciprocal = 1.0F / static_cast<float>(area_);
    size_t i = 0;
    if constexpr (sizeof(Difference) == 2) {
      // The product is within 2.3e-5 of the mean, whether or not the multiply-add is fused. No mean
      // of at most 127² bytes is nearer than 3.1e-5 to a half, so it rounds correctly.
      i = generate_bytes(count, means, upcoming, [=](auto d, size_t first) HWY_ATTR {
        const hn::RebindToFloat<decltype(d)> real;
        const auto sum = hn::Add(hn::LoadU(d, sums + first), changes.load(d, first));
        hn::StoreU(sum, d, sums + first);
        return hn::MulAdd(hn::ConvertTo(real, sum), hn::Set(real, reciprocal),
                          hn::Set(real, to_integer));
      });
    }
    if constexpr (sizeof(T) == 2 && sizeof(Sum) == 4) {
      const ExactMean mean(static_cast<int32_t>(area_));
      const hn::ScalableTag<int32_t> d;
      const hn::Rebind<T, decltype(d)> narrow;
      for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
        prefetch_past(upcoming.input, 2 * i);
        prefetch_past(upcoming.output, 2 * i);
        const auto sum = hn::Add(hn::LoadU(d, sums + i), changes.load(d, i));
        hn::StoreU(sum, d, sums + i);
        hn::StoreU(hn::DemoteTo(narrow, mean(sum)), narrow, means + i);
      }
    }
    const auto area = static_cast<Sum>(area_);
    for (; i < count; ++i) {
      sums[i] = static_cast<Sum>(sums[i] + changes[i]);
      means[i] = rounded_mean<T>(sums[i], area, reciprocal);
    }
  }

 private:
  size_t slots_;
  int64_t area_;
};

// Turns samples into terms, and sums into samples, when alpha weights colour.
template <class T, class Sum>
class WeightedMean {
 public:
  WeightedMean(Format work, int64_t area)
      : slots_(channel_count(work)),
        alpha_slot_(slots_of(work).alpha),
        area_(static_cast<Sum>(area)) {}

  void add_terms(const T* HWY_RESTRICT row, Sum times, size_t pixels,
                 Sum* HWY_RESTRICT sums) const {
    size_t i = 0;
    if constexpr (has_vectors) {
      const Lanes d;
      const auto weights = weigher(d, 1);
      for (; i + hn::Lanes(d) <= pixels * slots_; i += hn::Lanes(d)) {
        const auto samples = load_wide(d, row + i);
        const auto terms = hn::Mul(hn::Mul(samples, weights(samples)), hn::Set(d, times));
        hn::StoreU(hn::Add(hn::LoadU(d, sums + i), terms), d, sums + i);
      }
    }
    for (; i < pixels * slots_; i += slots_) {
      for (int c = 0; c < slots_; ++c) sums[i + c] += times * term(row + i, c);
    }
  }

  void subtract(const T* HWY_RESTRICT entering, const T* HWY_RESTRICT leaving, size_t pixels,
                Sum* HWY_RESTRICT out) const {
    size_t i = 0;
    if constexpr (has_vectors) {
      const Lanes d;
      const auto weights = weigher(d, 1);
      const auto terms = [=](const T* from) HWY_ATTR {
        const auto samples = load_wide(d, from);
        return hn::Mul(samples, weights(samples));
      };
      for (; i + hn::Lanes(d) <= pixels * slots_; i += hn::Lanes(d)) {
        hn::StoreU(hn::Sub(terms(entering + i), terms(leaving + i)), d, out + i);
      }
    } else if constexpr (has_doubles) {
      i = subtract_in_doubles(entering, leaving, pixels * slots_, out);
    }
    for (; i < pixels * slots_; i += slots_) {
      for (int c = 0; c < slots_; ++c) out[i + c] = term(entering + i, c) - term(leaving + i, c);
    }
  }

  void update(const Windows<Sum> changes, size_t pixels, Sum* HWY_RESTRICT sums,
              T* HWY_RESTRICT means, Upcoming upcoming) const {
    const Sum area = area_;
    const float area_reciprocal = 1.0F / static_cast<float>(area);
    size_t i = 0;
    if constexpr (has_vectors) {
      // This is `math::rounded_mean`, on vectors.
      const auto weights = weigher(Lanes(), area);
      i = generate_bytes(pixels * slots_, means, upcoming, [=](auto d, size_t first) HWY_ATTR {
        const hn::RebindToFloat<decltype(d)> real;
        const auto sum = hn::Add(hn::LoadU(d, sums + first), changes.load(d, first));
        hn::StoreU(sum, d, sums + first);
        const auto weight = hn::Max(weights(sum), hn::Set(d, 1));
        const auto dividend = hn::Add(sum, hn::ShiftRight<1>(weight));
        const auto estimate = hn::Div(hn::ConvertTo(real, dividend), hn::ConvertTo(real, weight));
        const auto offset = hn::Set(real, to_integer);
        const auto nearest =
            hn::Sub(hn::BitCast(d, hn::Add(estimate, offset)), hn::BitCast(d, offset));
        return hn::Add(nearest, hn::ShiftRight<31>(hn::Sub(dividend, hn::Mul(nearest, weight))));
      });
    } else if constexpr (has_doubles) {
      i = update_in_doubles(changes, pixels * slots_, sums, means);
    }
    for (; i < pixels * slots_; i += slots_) {
      for (int c = 0; c < slots_; ++c) sums[i + c] += changes[i + c];
      const Sum alpha = sums[i + alpha_slot_];
      const Sum weight = std::max<Sum>(alpha, 1);
      const float reciprocal = 1.0F / static_cast<float>(weight);
      for (int c = 0; c < slots_; ++c) {
        means[i + c] = c == alpha_slot_
                           ? rounded_mean<T>(alpha, area, area_reciprocal)
                           : rounded_mean<T>(alpha > 0 ? sums[i + c] : 0, weight, reciprocal);
      }
    }
  }

 private:
  using Lanes = hn::ScalableTag<Sum>;
  static constexpr bool has_vectors = sizeof(Sum) == 4 && HWY_TARGET != HWY_SCALAR;
  static constexpr bool has_doubles = sizeof(Sum) == 8 && HWY_LANES(double) >= 4;

  // Does as `weigher`, for doubles.
  template <class D>
  [[nodiscard]] HWY_INLINE auto weigher_of_doubles(D d, double for_alpha) const {
    const Lanes whole;
    const auto lane = hn::Iota(whole, 0);
    const auto alpha_lane =
        hn::Add(hn::AndNot(hn::Set(whole, slots_ - 1), lane), hn::Set(whole, alpha_slot_));
    return [=, is_alpha = hn::RebindMask(d, hn::Eq(lane, alpha_lane)),
            places = hn::IndicesFromVec(d, alpha_lane)](hn::Vec<D> pixels) HWY_ATTR {
      return hn::IfThenElse(is_alpha, hn::Set(d, for_alpha), hn::TableLookupLanes(pixels, places));
    };
  }

  // Does as `subtract`, for as many samples as fill whole vectors. Returns that number.
  size_t subtract_in_doubles(const T* entering, const T* leaving, size_t count, Sum* out) const {
    const hn::RebindToFloat<Lanes> d;
    const auto weights = weigher_of_doubles(d, 1);
    const auto terms = [=](const T* from) HWY_ATTR {
      const auto samples = hn::PromoteTo(d, load_wide(hn::Rebind<int32_t, Lanes>(), from));
      return hn::Mul(samples, weights(samples));
    };
    // Adding this leaves a whole number in a double's low bits.
    const auto shifter = hn::Set(d, 0x1.8p52);
    size_t i = 0;
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
      const auto shifted = hn::Add(hn::Sub(terms(entering + i), terms(leaving + i)), shifter);
      hn::StoreU(hn::Sub(hn::BitCast(Lanes(), shifted), hn::BitCast(Lanes(), shifter)), Lanes(),
                 out + i);
    }
    return i;
  }

  // Does as `update`, for as many samples as fill whole vectors. Returns that number, which is 0
  // if the sums may pass 2^51: below that, dividing doubles and rounding down is exact.
  size_t update_in_doubles(const Windows<Sum> changes, size_t count, Sum* sums, T* means) const {
    if (area_ >= Sum{1} << (51 - 16 * sizeof(T))) return 0;
    const hn::RebindToFloat<Lanes> d;
    const hn::Rebind<T, Lanes> narrow;
    const auto weights = weigher_of_doubles(d, static_cast<double>(area_));
    size_t i = 0;
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
      const auto whole = hn::Add(hn::LoadU(Lanes(), sums + i), changes.load(Lanes(), i));
      hn::StoreU(whole, Lanes(), sums + i);
      const auto sum = hn::ConvertTo(d, whole);
      const auto weight = weights(sum);
      const auto quotient = hn::Div(hn::MulAdd(weight, hn::Set(d, 0.5), sum), weight);
      const auto mean = hn::IfThenElseZero(hn::Gt(weight, hn::Zero(d)), hn::Floor(quotient));
      hn::StoreU(hn::DemoteTo(narrow, hn::DemoteTo(hn::Rebind<int32_t, Lanes>(),
                                                   hn::Max(mean, hn::Set(d, INT16_MIN)))),
                 narrow, means + i);
    }
    return i;
  }

  // Returns a function of a vector of pixels, which puts each pixel's alpha in its colours' lanes,
  // and `for_alpha` in alpha's own lane.
  template <class D>
  HWY_INLINE auto weigher([[maybe_unused]] D d, [[maybe_unused]] Sum for_alpha) const {
#if HWY_TARGET != HWY_SCALAR
    return [=, lanes = AlphaLanes(slots_, alpha_slot_)](hn::Vec<D> pixels)
               HWY_ATTR { return lanes.merge(lanes.spread(pixels), hn::Set(d, for_alpha)); };
#endif
  }

  HWY_INLINE Sum term(const T* pixel, int slot) const {
    return slot == alpha_slot_ ? Sum{pixel[slot]} : Sum{pixel[slot]} * pixel[alpha_slot_];
  }

  int slots_;
  int alpha_slot_;
  Sum area_;
};

// Sums the windows of the strip's first row: down each column, and then across. A row that the
// border repeats is added only once, times its count.
template <class T, class Sum, class Mean>
void first_sums(const StripTask& task, const Mean& mean, RowReader& reader, Sum* sums) {
  const BoxFilter& box = *task.stage.filter_as<BoxFilter>();
  const int32_t width = task.input.width;
  const size_t slots = channel_count(task.stage.work);
  std::vector<Sum> columns(width * slots);
  for (const auto& [y, times] :
       window_members(task.begin, task.input.whole.height, box.radius_y, box.border)) {
    mean.add_terms(reinterpret_cast<const T*>(reader.row(y)), static_cast<Sum>(times), width,
                   columns.data());
  }

  const std::vector<T> border_pixel(slots, static_cast<T>(box.border_value));
  std::vector<Sum> border(HWY_MAX_BYTES);
  mean.add_terms(border_pixel.data(), static_cast<Sum>(box.rows()), 1, border.data());
  RowSums<Sum>(width, slots, box, {border[0], border[1], border[2], border[3]})
      .run([&](int32_t x, size_t pixels, Sum* out)
               HWY_ATTR { std::copy_n(&columns[x * slots], pixels * slots, out); },
           [&](int32_t x, size_t pixels, const Windows<Sum> windows) HWY_ATTR {
             for (size_t i = 0; i < pixels * slots; ++i) sums[x * slots + i] = windows[i];
           });
}

// Makes the strip's rows, or with a `watch`, those before the first that isn't opaque. Returns the
// row that follows them.
template <class T, class Difference, class Sum, class Mean>
int32_t slide_down(const StripTask& task, const Mean& mean, OpacityWatch* watch) {
  const BoxFilter& box = *task.stage.filter_as<BoxFilter>();
  const auto may_make = [&](int32_t y) {
    return watch == nullptr || watch->is_opaque(y - box.radius_y, y + box.radius_y + 1);
  };
  if (!may_make(task.begin)) return task.begin;
  const int32_t width = task.input.width;
  const size_t slots = channel_count(task.stage.work);
  RowReader reader(task);
  RowWriter writer(task);
  const Buffer sum_memory(width * slots * sizeof(Sum));
  Sum* const sums = sum_memory.data<Sum>();
  first_sums<T>(task, mean, reader, sums);

  // A constant border's columns don't change from row to row, so their differences are 0.
  RowSums<Difference> across(width, slots, box, {});
  for (int32_t y = task.begin; y < task.end; ++y) {
    if (!may_make(y)) return y;
    const auto* const entering = reinterpret_cast<const T*>(reader.row(y + box.radius_y));
    const auto* const leaving =
        y == task.begin ? entering : reinterpret_cast<const T*>(reader.row(y - box.radius_y - 1));
    T* const means = reinterpret_cast<T*>(writer.start(y));
    const auto* const next_input = reader.upcoming(y + box.radius_y + 1);
    const auto* const next_output = writer.upcoming(y + 1);
    across.run(
        [&](int32_t x, size_t pixels, Difference* out)
            HWY_ATTR { mean.subtract(entering + x * slots, leaving + x * slots, pixels, out); },
        [&](int32_t x, size_t pixels, const Windows<Difference> changes) HWY_ATTR {
          const size_t first = x * slots;
          mean.update(changes, pixels, sums + first, means + first,
                      Upcoming{next_input, next_output}.past(first * sizeof(T)));
        });
    writer.finish(y);
  }
  return task.end;
}

template <class T, class Difference, class Sum>
int32_t run_plain(const StripTask& task) {
  const PlainMean<T, Difference, Sum> mean(channel_count(task.stage.work),
                                           task.stage.around().area());
  OpacityWatch watch(task);
  return slide_down<T, Difference, Sum>(task, mean, &watch);
}

template <class T, class Sum>
void run_weighted(const StripTask& task) {
  slide_down<T, Sum, Sum>(task, WeightedMean<T, Sum>(task.stage.work, task.stage.around().area()),
                          nullptr);
}

// Makes the strip's first rows, for as long as alpha weights none of them. Returns the next row.
template <class T>
int32_t run_opaque_rows(const StripTask& task, BoxFilter box) {
  box.weighted = false;
  const int radius = std::max(box.radius_x, box.radius_y);
  if (radius <= widest_direct_box) return box_by_direct_sums(task);
  if constexpr (sizeof(T) == 1) {
    if (radius <= 63) return run_plain<T, int16_t, int32_t>(task);
  }
  if (box.sums_fit_31_bits(task.stage.work.sample)) return run_plain<T, int32_t, int32_t>(task);
  return run_plain<T, int64_t, int64_t>(task);
}

template <class T>
void run_on(StripTask task) {
  const BoxFilter& box = *task.stage.filter_as<BoxFilter>();
  task.begin = run_opaque_rows<T>(task, box);
  if (task.begin == task.end) return;
  if constexpr (sizeof(T) == 1) {
    if (box.sums_fit_31_bits(task.stage.work.sample)) return run_weighted<T, int32_t>(task);
  }
  run_weighted<T, int64_t>(task);
}

void integer_strip(const StripTask& task) {
  visit_sample(task.stage.work.sample, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) run_on<T>(task);
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(integer_strip);

void box_on_integers(const StripTask& task) {
  HWY_DYNAMIC_DISPATCH(integer_strip)(task);
}

}  // namespace pixfuse::detail::cpu
#endif
