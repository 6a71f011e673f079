// The warp filter. It works in tiles, whose source pixels stay in the cache. For each row of a
// tile, one loop finds the places in the source, and another interpolates the pixels there.

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "backend/cpu/filters.hpp"
#include "backend/cpu/pixel_size.hpp"
#include "backend/cpu/warp/places.hpp"
#include "backend/cpu/warp/warp_source.hpp"
#include "backend/cpu/work_rows.hpp"
#include "base/integers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/warp/warp.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "backend/cpu/warp/interpolators_inl.hpp"
#include "backend/cpu/warp/tap_offsets_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {
namespace {

using math::u8;
using std::int32_t;
using std::ptrdiff_t;
using std::size_t;

constexpr int tile_height = 32;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): one instance serves a whole strip.
class Warper {
 public:
  Warper(const StripTask& task, const Warp& warp)
      : warp_(warp),
        source_(task, warp),
        finder_(task, warp),
        offsets_(source_.view, warp),
        pixel_bytes_(pixel_bytes(task.stage.work)),
        stride_(source_.view.planes[0].row_stride_bytes),
        make_(routine_for(task.stage.work, warp.taps)) {
    for (int i = 0; i < band_rows; ++i)
      std::memcpy(&far_results_[i * pixel_bytes_],
                  warp.taps == 1 ? source_.constant() : source_.far_result(), pixel_bytes_);
  }

  // Whether a row of the result runs nearly along the source's rows, judged at its middle. Whole
  // rows then read memory in better order than tiles do.
  bool is_level(int32_t y, int32_t width) {
    if (width < warp_tile_width) return true;
    finder_.find((width - warp_tile_width) / 2, y, warp_tile_width);
    return std::abs(std::int64_t{down().firsts.back()} - down().firsts[0]) <= warp_tile_width / 8;
  }

  void make_row(int32_t left, int32_t y, int count, u8* result) {
    finder_.find(left, y, count);
    offsets_.find(finder_.taps, count);
    fetch_next_tile(count, result);
    if (count % band_rows == 0) return (this->*make_)(count, result);
    (this->*make_)(count, last_pixels_.data());
    std::memcpy(result, last_pixels_.data(), count * pixel_bytes_);
  }

 private:
  // Makes `count` pixels, and may write on to the end of their last band.
  using Routine = void (Warper::*)(int count, u8* result);

#if HWY_TARGET != HWY_SCALAR
  template <template <int, int> class Interpolator, int Count>
  static Routine routine_of(int slots) {
    constexpr std::array<Routine, 4> routines{
        &Warper::interpolate<Interpolator, 1, Count>, &Warper::interpolate<Interpolator, 2, Count>,
        &Warper::interpolate<Interpolator, 3, Count>, &Warper::interpolate<Interpolator, 4, Count>};
    return routines[slots - 1];
  }

  template <template <int, int> class Interpolator>
  static Routine routine_with(Format work, int taps) {
    return taps == 2 ? routine_of<Interpolator, 2>(channel_count(work))
                     : routine_of<Interpolator, 4>(channel_count(work));
  }

#endif

  static Routine routine_for([[maybe_unused]] Format work, int taps) {
    if (taps == 1) return &Warper::pick;
#if HWY_TARGET == HWY_SCALAR
    return &Warper::interpolate_singly;
#else
    return work.sample == Sample::u8    ? routine_with<ByteInterpolator>(work, taps)
           : work.sample == Sample::f32 ? routine_with<FloatInterpolator>(work, taps)
                                        : routine_with<DeepInterpolator>(work, taps);
#endif
  }

  [[nodiscard]] const Taps& across() const {
    return finder_.taps[0];
  }
  [[nodiscard]] const Taps& down() const {
    return finder_.taps[1];
  }
  [[nodiscard]] const u8* origin() const {
    return static_cast<const u8*>(source_.view.planes[0].data);
  }

  // Prefetches for the same row of the next tile, whose source pixels are likely to continue in
  // this row's direction.
  void fetch_next_tile(int count, const u8* result) const {
    const auto offset_of = [&](int i) HWY_ATTR {
      return static_cast<std::uintptr_t>(down().firsts[i]) * stride_ +
             static_cast<std::uintptr_t>(across().firsts[i]) * pixel_bytes_;
    };
    const std::uintptr_t onwards = offset_of(count - 1) - offset_of(0) + stride_;
    const int gap = pixel_bytes_ > 4 ? 2 : pixel_bytes_ > 2 ? 8 : 16;
    for (int i = 0; i < count; i += gap) prefetch_past(origin(), offset_of(i) + onwards);
    for (ptrdiff_t i = 0; i < count * pixel_bytes_; i += 64)
      prefetch_past(result, count * pixel_bytes_ + i);
  }

  // The columns or the rows that a band's taps number `tap` show, or `math::outside`.
  using Shown = std::array<int32_t, band_rows>;
  [[nodiscard]] HWY_INLINE Shown shown_by(const Taps& taps, int first, int tap,
                                          int32_t size) const {
    const ColumnTag d;
    const Column wanted = hn::Add(hn::Load(d, &taps.firsts[first]), hn::Set(d, tap));
    const Column nearest = hn::Min(hn::Max(wanted, hn::Zero(d)), hn::Set(d, size - 1));
    Shown shown;
    if (warp_.border == math::Edge::replicate) {
      hn::StoreU(nearest, d, shown.data());
    } else if (warp_.border == math::Edge::constant) {
      hn::StoreU(hn::IfThenElse(hn::Eq(nearest, wanted), wanted, hn::Set(d, math::outside)), d,
                 shown.data());
    } else {
      for (int i = 0; i < band_rows; ++i)
        shown[i] = math::border_index(taps.firsts[first + i] + tap, size, warp_.border);
    }
    return shown;
  }

  HWY_INLINE void point_at(const Shown& columns, const Shown& rows, Band<const u8>& pixels) const {
    const auto start = reinterpret_cast<std::uintptr_t>(origin());
    const auto constant = reinterpret_cast<std::uintptr_t>(source_.constant());
    const ptrdiff_t stride = stride_;
    const ptrdiff_t step = pixel_bytes_;
    std::array<std::uintptr_t, band_rows> addresses;
    for (int i = 0; i < band_rows; ++i)
      addresses[i] =
          (columns[i] | rows[i]) < 0 ? constant : start + rows[i] * stride + columns[i] * step;
    std::memcpy(static_cast<void*>(pixels.data()), addresses.data(), sizeof pixels);
  }

  template <class Size>
  HWY_NOINLINE void pick_near_edge(Size size, int first, u8* result) const {
    if (is_in_border(first, 1))
      return static_cast<void>(std::memcpy(result, far_results_.data(), band_rows * size));
    Band<const u8> pixels;
    point_at(shown_by(across(), first, 0, source_.view.width),
             shown_by(down(), first, 0, source_.view.height), pixels);
    HWY_UNROLL(16)
    for (int i = 0; i < band_rows; ++i) std::memcpy(result + i * size, pixels[i], size);
  }

  void pick(int count, u8* result) {
    visit_pixel_size(pixel_bytes_, [=, this, origin = offsets_.origin](auto size) HWY_ATTR {
      for (int first = 0; first < count; first += band_rows) {
        u8* const to = result + first * size;
        if (HWY_UNLIKELY(!offsets_.is_direct(first))) {
          pick_near_edge(size, first, to);
          continue;
        }
        const BandTaps::Row own{origin, &offsets_.offsets[first]};
        HWY_UNROLL(16)
        for (int i = 0; i < band_rows; ++i) std::memcpy(to + i * size, own[i], size);
      }
    });
  }

  [[maybe_unused]] void interpolate_singly(int count, u8* result) {
    for (int i = 0; i < count; ++i)
      source_.interpolate(across().firsts[i], down().firsts[i], across().fractions[i],
                          down().fractions[i],
                          reinterpret_cast<std::byte*>(result + i * pixel_bytes_));
  }

  // Copies the taps of a band near or past an edge, so that they lie as they would in a picture.
  HWY_NOINLINE BandTaps copy_taps(int first, int count) {
    std::array<Shown, 4> columns;
    for (int k = 0; k < count; ++k) columns[k] = shown_by(across(), first, k, source_.view.width);
    visit_pixel_size(pixel_bytes_, [&](auto size) HWY_ATTR {
      for (int row = 0; row < count; ++row) {
        const Shown rows = shown_by(down(), first, row, source_.view.height);
        for (int k = 0; k < count; ++k) {
          Band<const u8> pixels;
          point_at(columns[k], rows, pixels);
          u8* const to = &copies_[row * copies_stride + k * size];
          HWY_UNROLL(16)
          for (int i = 0; i < band_rows; ++i) std::memcpy(to + i * most_tap_bytes, pixels[i], size);
        }
      }
    });
    return {{copies_.data(), copies_offsets.data()},
            copies_stride,
            {&across().fractions[first], &down().fractions[first]}};
  }

  // Whether all of a band's taps lie in the picture.
  [[nodiscard]] HWY_INLINE bool is_inside(int first, int count) const {
    const ColumnTag d;
    const Column x = hn::Load(d, &across().firsts[first]);
    const Column y = hn::Load(d, &down().firsts[first]);
    const Column room = hn::Min(hn::Sub(hn::Set(d, source_.view.width - count), x),
                                hn::Sub(hn::Set(d, source_.view.height - count), y));
    return hn::AllFalse(d, hn::Lt(hn::Min(hn::Min(x, y), room), hn::Zero(d)));
  }

  // Whether all of a band's taps lie in a constant border.
  [[nodiscard]] HWY_INLINE bool is_in_border(int first, int count) const {
    const ColumnTag d;
    const Column x = hn::Load(d, &across().firsts[first]);
    const Column y = hn::Load(d, &down().firsts[first]);
    const auto is_past = hn::Or(hn::Gt(x, hn::Set(d, source_.view.width - 1)),
                                hn::Gt(y, hn::Set(d, source_.view.height - 1)));
    return warp_.border == math::Edge::constant &&
           hn::AllTrue(d, hn::Or(is_past, hn::Lt(hn::Min(x, y), hn::Set(d, 1 - count))));
  }

#if HWY_TARGET != HWY_SCALAR
  template <template <int, int> class Kind, int Slots, int Count>
  void interpolate(int count, u8* result) {
    using Interpolator = Kind<Slots, Count>;
    using T = typename Interpolator::Sample;
    constexpr int size = Slots * sizeof(T);
    const ColumnTag d;
    const std::array fractions{&offsets_.fractions(finder_.taps, 0),
                               &offsets_.fractions(finder_.taps, 1)};
    for (int first = 0; first < count; first += band_rows) {
      BandTaps taps{{offsets_.origin, &offsets_.offsets[first]},
                    stride_,
                    {&(*fractions[0])[first], &(*fractions[1])[first]}};
      const bool is_near_edge = !offsets_.is_direct(first);
      if (is_near_edge && is_in_border(first, Count)) {
        std::memcpy(result + ptrdiff_t{first} * size, far_results_.data(),
                    size_t{band_rows} * size);
        continue;
      }
      if (is_near_edge) taps = copy_taps(first, Count);
      T* const pixels = reinterpret_cast<T*>(result) + ptrdiff_t{first} * Slots;
      Column flaws[Slots];  // NOLINT(modernize-avoid-c-arrays)
      for (Column& own : flaws) own = hn::Zero(d);
      Interpolator::run(taps, source_.view.format.sample == Sample::s16, pixels, flaws);
      if constexpr (Slots % 2 == 0) {
        // Alpha is the first slot or the last.
        const Column translucent = source_.weight_slot == 0 ? flaws[0] : flaws[Slots - 1];
        if (source_.weight_slot < 0 || hn::AllTrue(d, hn::Eq(translucent, hn::Zero(d)))) continue;
        // The taps that were moved inside a replicated edge may have other alphas than the true
        // ones.
        if (!is_near_edge && !is_inside(first, Count)) taps = copy_taps(first, Count);
        if constexpr (std::is_same_v<T, float>) {
          Interpolator::interpolate_any(taps, source_.weight_slot, pixels);
        } else {
          weigh_by_alpha<T, Slots, Count>(taps, pixels);
        }
      }
    }
  }

  // Makes again those of a band's pixels that have translucent taps.
  template <class T, int Slots, int Count>
  HWY_NOINLINE void weigh_by_alpha(const BandTaps& taps, T* pixels) const {
    using Signed = std::conditional_t<sizeof(T) == 2, math::s16, T>;
    const bool has_alpha_first = source_.weight_slot == 0;
    std::array<T, size_t{Slots} * band_rows> weighted;
    const Column translucent =
        source_.view.format.sample == Sample::s16
            ? interpolate_weighted<Signed, Slots, Count>(taps, has_alpha_first,
                                                         reinterpret_cast<Signed*>(weighted.data()))
            : interpolate_weighted<T, Slots, Count>(taps, has_alpha_first, weighted.data());
    std::array<int32_t, band_rows> lanes;
    hn::StoreU(translucent, ColumnTag(), lanes.data());
    for (size_t i = 0; i < band_rows; ++i) {
      if (lanes[i] != 0) std::copy_n(&weighted[i * Slots], Slots, pixels + i * Slots);
    }
  }
#endif

  static constexpr ptrdiff_t most_tap_bytes = 64;  // Of one pixel's row of taps.
  static constexpr ptrdiff_t copies_stride = band_rows * most_tap_bytes;
  static constexpr auto copies_offsets = [] {
    std::array<int32_t, band_rows> offsets{};
    for (int i = 0; i < band_rows; ++i) offsets[i] = i * int{most_tap_bytes};
    return offsets;
  }();

  const Warp& warp_;
  WarpSource source_;
  PlaceFinder finder_;
  TapOffsets offsets_;
  ptrdiff_t pixel_bytes_;
  ptrdiff_t stride_;
  Routine make_;
  alignas(64) std::array<u8, size_t{16} * band_rows> far_results_{};
  alignas(64) std::array<u8, 4 * copies_stride> copies_{};
  alignas(64) std::array<u8, std::size_t{16} * warp_tile_width> last_pixels_{};
};

void warp_strip(const StripTask& task, const Warp& warp) {
  Warper warper(task, warp);
  RowWriter writer(task, tile_height);
  const ptrdiff_t bytes = pixel_bytes(task.stage.work);
  std::array<u8*, tile_height> rows{};
  for (int32_t top = task.begin; top < task.end; top += tile_height) {
    const int32_t bottom = std::min(top + tile_height, task.end);
    for (int32_t y = top; y < bottom; ++y) rows[y - top] = writer.start<u8>(y);
    const int32_t height = warper.is_level(top, task.width()) ? 1 : bottom - top;
    for (int32_t first = top; first < bottom; first += height) {
      for (int32_t left = 0; left < task.width(); left += warp_tile_width) {
        for (int32_t y = first; y < first + height; ++y)
          warper.make_row(left, y, std::min(warp_tile_width, task.width() - left),
                          rows[y - top] + left * bytes);
      }
    }
    for (int32_t y = top; y < bottom; ++y) writer.finish(y);
  }
}

}  // namespace
}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixfuse::detail::cpu {

HWY_EXPORT(warp_strip);

void filter_strip(const StripTask& task, const Warp& warp) {
  HWY_DYNAMIC_DISPATCH(warp_strip)(task, warp);
}

}  // namespace pixfuse::detail::cpu
#endif
