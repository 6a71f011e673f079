// Erosion and dilation by a small rectangle, whose every row, and then every column, is read
// afresh.

#include <array>
#include <type_traits>
#include <utility>

#include "backend/cpu/bordered_rows.hpp"
#include "backend/cpu/filters.hpp"
#include "backend/cpu/row_scans.hpp"
#include "image/format.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/window/small_rectangle.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using std::int32_t;
using std::size_t;

using Taps = std::array<const std::byte*, 2 * widest_small_rectangle + 1>;
using Routine = void (*)(const Taps& taps, size_t count, std::byte* result, const void* upcoming);

// The pass down turns floats into their keys, and the pass across turns those back.
enum class Pass : std::uint8_t { down, across };

template <class T, bool IsGreatest, Pass Which, int Radius>
void find_extremes(const Taps& given, size_t count, std::byte* bytes, const void* upcoming) {
  constexpr bool is_float = std::is_same_v<T, float>;
  using Key = std::conditional_t<is_float, int32_t, T>;
  const hn::ScalableTag<Key> d;
  std::array<const Key*, 2 * Radius + 1> taps;
  for (size_t k = 0; k < taps.size(); ++k) taps[k] = reinterpret_cast<const Key*>(given[k]);
  auto* const result = reinterpret_cast<Key*>(bytes);
  for_each_aligned_group(
      Which == Pass::down ? taps[0] : result, count, hn::Lanes(d), [=](size_t i) HWY_ATTR {
        prefetch_past(upcoming, i * sizeof(Key));
        // Floats that aren't negative sort as their bits do, and the others in reverse. So their
        // extreme is one of two extremes of their bits, which is quicker to find than each one's
        // key.
        constexpr bool has_bits = is_float && Which == Pass::down;
        using Order = std::conditional_t<has_bits && !IsGreatest, std::uint32_t, Key>;
        const hn::Rebind<Order, decltype(d)> ordered;
        auto most = load_bytes(ordered, taps[0] + i);
        auto least = most;
        HWY_UNROLL(10)
        for (size_t k = 1; k < taps.size(); ++k) {
          most = hn::Max(most, load_bytes(ordered, taps[k] + i));
          least = hn::Min(least, load_bytes(ordered, taps[k] + i));
        }
        auto best = hn::BitCast(d, IsGreatest ? most : least);
        if constexpr (has_bits) {
          const auto first = float_order(hn::BitCast(d, most));
          const auto second = float_order(hn::BitCast(d, least));
          best = IsGreatest ? hn::Max(first, second) : hn::Min(first, second);
        }
        if constexpr (is_float && Which == Pass::across) best = float_order(best);
        hn::StoreU(best, d, result + i);
      });
}

template <Pass Which, int... Radius>
Routine routine_for(Sample type, bool is_greatest, int radius,
                    std::integer_sequence<int, Radius...> /*radii*/) {
  return visit_sample(type, [=]<class T>(T) {
    return is_greatest ? std::array<Routine, sizeof...(Radius)>{find_extremes<T, true, Which,
                                                                              Radius>...}[radius]
                       : std::array<Routine, sizeof...(Radius)>{
                             find_extremes<T, false, Which, Radius>...}[radius];
  });
}

void rectangle_strip(const StripTask& task, const Morphology& morphology, int radius_x,
                     int radius_y) {
  const Format work = task.stage.work;
  constexpr auto radii = std::make_integer_sequence<int, widest_small_rectangle + 1>();
  const Routine down =
      routine_for<Pass::down>(work.sample, morphology.is_greatest, radius_y, radii);
  const Routine across =
      routine_for<Pass::across>(work.sample, morphology.is_greatest, radius_x, radii);
  const BorderedLine line(
      {task.width(), static_cast<size_t>(pixel_bytes(work)), radius_x, radius_x, morphology.border},
      late_bytes_like(task, sample_bytes(work.sample)));
  alignas(4) std::array<std::byte, 16> constant{};
  fill_constant(morphology, work.sample, 4, constant.data());
  if (work.sample == Sample::f32) convert_keys(constant.data(), 4, constant.data());
  Taps rows{};
  Taps columns{};
  for (int k = 0; k <= 2 * radius_x; ++k) columns[k] = line.at<std::byte>(k - radius_x);
  RowReader reader(task, 2 * radius_y + 1);
  RowWriter writer(task);
  const size_t count = task.row_samples();
  for (int32_t y = task.begin; y < task.end; ++y) {
    for (int k = 0; k <= 2 * radius_y; ++k) rows[k] = reader.row(y - radius_y + k);
    down(rows, count, line.at<std::byte>(0), reader.upcoming(y + radius_y + 1));
    line.fill_border(constant.data());
    across(columns, count, writer.start(y), writer.upcoming(y + 1));
    writer.finish(y);
  }
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(rectangle_strip);

void morphology_by_small_rectangle(const StripTask& task, const Morphology& morphology,
                                   int radius_x, int radius_y) {
  HWY_DYNAMIC_DISPATCH(rectangle_strip)(task, morphology, radius_x, radius_y);
}

}  // namespace pixfuse::detail::cpu
#endif
