// The box filter on integers, for narrow windows. It keeps each column's sum, and adds those up
// afresh for each window.

#include <algorithm>
#include <bit>
#include <type_traits>
#include <utility>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/filters.hpp"
#include "backend/cpu/row_scans.hpp"
#include "base/integers.hpp"
#include "image/format.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/box/box_direct.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/box/row_sums_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::int32_t;
using std::size_t;

template <class T>
using SumOf = std::conditional_t<sizeof(T) == 1, math::u16, int32_t>;

// Adds one row to the columns' sums, and takes another from them unless that is null. `from` and
// `to` are apart, since the vectors may repeat some columns.
template <class T>
void move_columns(const SumOf<T>* from, const T* entering, const T* leaving, size_t count,
                  SumOf<T>* to, const void* upcoming) {
  const hn::ScalableTag<SumOf<T>> d;
  constexpr size_t lanes = hn::MaxLanes(d);
  for_each_aligned_group(entering, count, 2 * lanes, [=](size_t first) HWY_ATTR {
    prefetch_past(upcoming, first * sizeof(T));
    HWY_UNROLL(2)
    for (size_t i = first; i < first + 2 * lanes; i += lanes) {
      const auto sum = hn::Add(hn::LoadU(d, from + i), load_wide(d, entering + i));
      hn::StoreU(leaving != nullptr ? hn::Sub(sum, load_wide(d, leaving + i)) : sum, d, to + i);
    }
  });
}

// Divides sums of bytes by a multiplication, which is exact for every window up to 15 on a side.
class ByteMean {
 public:
  explicit ByteMean(int32_t area)
      : shift_(static_cast<int>(std::bit_width(static_cast<unsigned>(area))) - 1),
        multiplier_(static_cast<math::u16>(ceil_div(1 << (16 + shift_), area))),
        half_(static_cast<math::u16>(area / 2)) {}

  template <class V>
  HWY_INLINE V operator()(V sums) const {
    const hn::DFromV<V> d;
    return hn::ShiftRightSame(
        hn::MulHigh(hn::Add(sums, hn::Set(d, half_)), hn::Set(d, multiplier_)), shift_);
  }

 private:
  int shift_;
  math::u16 multiplier_;
  math::u16 half_;
};

template <class T>
using MeanOf = std::conditional_t<sizeof(T) == 1, ByteMean, ExactMean>;

template <class T, int Radius>
void sum_across(const SumOf<T>* columns, size_t slots, size_t count, const MeanOf<T> mean,
                T* result, const void* upcoming) {
  const hn::ScalableTag<SumOf<T>> d;
  constexpr size_t lanes = hn::MaxLanes(d);
  for_each_aligned_group(result, count, 2 * lanes, [=](size_t i) HWY_ATTR {
    prefetch_past(upcoming, i * sizeof(T));
    const auto mean_at = [=](const SumOf<T>* first) HWY_ATTR {
      auto sum = hn::LoadU(d, first);
      HWY_UNROLL(14)
      for (size_t k = 1; k <= size_t{2} * Radius; ++k)
        sum = hn::Add(sum, hn::LoadU(d, first + k * slots));
      return mean(sum);
    };
    store_low_halves(mean_at(columns + i), mean_at(columns + i + lanes), result + i);
  });
}

template <class T, int... Radius>
auto sum_across_for(int radius, std::integer_sequence<int, Radius...> /*radii*/) {
  return std::array{sum_across<T, Radius>...}[radius];
}

template <class T>
int32_t slide_columns(const StripTask& task, const BoxFilter& box) {
  using Sum = SumOf<T>;
  OpacityWatch watch(task);
  if (!watch.is_opaque(task.begin - box.radius_y, task.begin + box.radius_y + 1)) return task.begin;
  const size_t slots = channel_count(task.stage.work);
  const RowBorder border{task.width(), slots * sizeof(Sum), box.radius_x, box.radius_x, box.border};
  BorderedLine columns(border, late_bytes_like(task, sizeof(Sum)));
  BorderedLine spare(border, late_bytes_like(task, sizeof(Sum)));
  std::array<Sum, 4> constant{};
  constant.fill(static_cast<Sum>(box.border_value * box.rows()));
  const auto across =
      sum_across_for<T>(box.radius_x, std::make_integer_sequence<int, widest_direct_box + 1>());
  const MeanOf<T> mean(static_cast<int32_t>(box.area()));
  RowReader reader(task);
  RowWriter writer(task);
  const auto enter = [&](int32_t y, bool is_full) HWY_ATTR {
    const auto* const entering = reinterpret_cast<const T*>(reader.row(y));
    move_columns<T>(columns.at<Sum>(0), entering,
                    is_full ? reinterpret_cast<const T*>(reader.row(y - box.rows())) : nullptr,
                    task.row_samples(), spare.at<Sum>(0), reader.upcoming(y + 1));
    std::swap(columns, spare);
  };
  int32_t y = task.begin;
  for (int k = -box.radius_y; k < box.radius_y; ++k) enter(y + k, false);
  for (; y < task.end && watch.is_opaque(y - box.radius_y, y + box.radius_y + 1); ++y) {
    enter(y + box.radius_y, y > task.begin);
    columns.fill_border(constant.data());
    across(columns.at<Sum>(-box.radius_x), slots, task.row_samples(), mean, writer.start<T>(y),
           writer.upcoming(y + 1));
    writer.finish(y);
  }
  return y;
}

int32_t direct_strip(const StripTask& task) {
  return visit_sample(task.stage.work.sample, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      return slide_columns<T>(task, *task.stage.filter_as<BoxFilter>());
    } else {
      return task.begin;
    }
  });
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(direct_strip);

std::int32_t box_by_direct_sums(const StripTask& task) {
  return HWY_DYNAMIC_DISPATCH(direct_strip)(task);
}

}  // namespace pixfuse::detail::cpu
#endif
