// The box filter's pass along a row. Included once for each SIMD target.
#if defined(PIXFUSE_CPU_ROW_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_CPU_ROW_SUMS_INL
#undef PIXFUSE_CPU_ROW_SUMS_INL
#else
#define PIXFUSE_CPU_ROW_SUMS_INL
#endif

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <hwy/highway.h>

#include "core/buffer.hpp"
#include "core/integers.hpp"
#include "cpu/vectors_inl.hpp"
#include "cpu/window.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {

/// Sums each channel over the window around each pixel of a row, in pieces that stay in the
/// first-level cache.
template <class T>
class RowSums {
 public:
  RowSums(std::int32_t width, std::size_t slots, const BoxFilter& box,
          const std::array<T, 4>& border_pixel)
      : width_(width),
        slots_(slots),
        box_(box),
        border_pixel_(border_pixel),
        piece_(piece_pixels()),
        values_((piece_ + box.window()) * slots * sizeof(T)),
        sums_(piece_ * slots * sizeof(T)) {
    if (std::is_integral_v<T> && box.radius > width) first_window_ = window_members(0, width, box);
  }

  /// read(x, pixels, out) supplies values from inside the row; use(x, pixels, sums) takes results.
  template <class Read, class Use>
  void run(const Read& read, const Use& use) {
    T* const values = values_.data<T>();
    T* const sums = sums_.data<T>();
    if (!first_window_.empty()) {
      read(0, width_, values);
      slide_across(values, sums);
      use(0, width_, sums);
      return;
    }
    for (std::int32_t x = 0; x < width_; x += piece_) {
      const std::int32_t pixels = std::min(piece_, width_ - x);
      read_with_borders(read, x - box_.radius, x + pixels + box_.radius, values);
      window_sums(values, pixels * slots_, box_.window(), slots_, sums);
      use(x, pixels, sums);
    }
  }

 private:
  [[nodiscard]] std::int32_t piece_pixels() const {
    constexpr std::int64_t piece_bytes = 6144;
    const std::int64_t wanted = std::max<std::int64_t>(piece_bytes / (slots_ * sizeof(T)), 8 * box_.radius);
    const std::int64_t even_share = ceil_div(width_, ceil_div(width_, wanted));
    return static_cast<std::int32_t>(std::min<std::int64_t>(round_up(even_share, 64), width_));
  }

  template <class Read>
  void read_with_borders(const Read& read, std::int32_t begin, std::int32_t end, T* values) const {
    const std::int32_t first = std::max(begin, 0);
    const std::int32_t last = std::min(end, width_);
    const auto at = [=, slots = slots_](std::int32_t x) { return values + (x - begin) * slots; };
    read(first, last - first, at(first));
    const auto fill = [&](std::int32_t x) HWY_ATTR {
      const int source = math::border_index(x, width_, box_.border);
      if (source != math::outside && (source < first || source >= last)) return read(source, 1, at(x));
      const T* const pixel = source == math::outside ? border_pixel_.data() : at(source);
      // A fixed bound keeps this from becoming a call to memmove.
      for (std::size_t c = 0; c < 4; ++c) {
        if (c < slots_) at(x)[c] = pixel[c];
      }
    };
    for (std::int32_t x = begin; x < first; ++x) fill(x);
    for (std::int32_t x = last; x < end; ++x) fill(x);
  }

  // For a window wider than the row, whose padding would outweigh the row itself.
  void slide_across(const T* values, T* sums) const {
    for (std::size_t c = 0; c < slots_; ++c) {
      const auto at = [&](std::int32_t x) {
        const int source = math::border_index(x, width_, box_.border);
        return source == math::outside ? border_pixel_[c] : values[source * slots_ + c];
      };
      T sum = 0;
      for (const auto& [x, times] : first_window_) sum = static_cast<T>(sum + static_cast<T>(times) * at(x));
      sums[c] = sum;
      for (std::int32_t x = 1; x < width_; ++x) {
        sum = static_cast<T>(sum - at(x - box_.radius - 1) + at(x + box_.radius));
        sums[x * slots_ + c] = sum;
      }
    }
  }

  std::int32_t width_;
  std::size_t slots_;
  BoxFilter box_;
  std::array<T, 4> border_pixel_;
  std::int32_t piece_;
  Buffer values_;
  Buffer sums_;
  std::vector<WindowMember> first_window_;
};

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
