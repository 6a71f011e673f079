// The integer box filter's pass along a row. Included once for each SIMD target.
#if defined(PIXFUSE_CPU_ROW_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXFUSE_CPU_ROW_SUMS_INL
#undef PIXFUSE_CPU_ROW_SUMS_INL
#else
#define PIXFUSE_CPU_ROW_SUMS_INL
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

#include <hwy/highway.h>

#include "backend/cpu/box/line_window.hpp"
#include "backend/cpu/box/padded_row.hpp"
#include "backend/cpu/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::detail::cpu::HWY_NAMESPACE {

/// The sums of a row's windows, each held as the difference of two prefix sums. The prefix sums may
/// have wrapped around.
template <class T>
struct Windows {
  using Bits = std::make_unsigned_t<T>;

  const T* lead;
  const T* trail;

  HWY_INLINE T operator[](std::size_t i) const {
    return static_cast<T>(static_cast<Bits>(lead[i]) - static_cast<Bits>(trail[i]));
  }

  /// Loads the sums from index `i` on, into lanes at least as wide as T.
  template <class D>
  HWY_INLINE auto load(D d, std::size_t i) const {
    const hn::Rebind<T, D> narrow;
    const auto sums = hn::Sub(hn::LoadU(narrow, lead + i), hn::LoadU(narrow, trail + i));
    if constexpr (sizeof(T) == sizeof(hn::TFromD<D>)) {
      return hn::BitCast(d, sums);
    } else {
      return hn::PromoteTo(d, sums);
    }
  }
};

#if HWY_TARGET != HWY_SCALAR
/// Does as `prefix_sums`, in whole vectors, for pixels that each fill `Words` 32-bit words.
template <int Words, class T>
void prefix_sums_by_words(T* values, std::size_t count) {
  const hn::ScalableTag<T> d;
  const hn::Repartition<std::int32_t, decltype(d)> words;
  constexpr int lanes = hn::MaxLanes(words);
  const auto lane = hn::Iota(words, 0);
  const auto picked = [=](auto sums, auto places) HWY_ATTR {
    return hn::TableLookupLanes(hn::BitCast(words, sums), hn::IndicesFromVec(words, places));
  };
  std::array<std::int32_t, lanes> last_of_slot{};
  for (int i = 0; i < lanes; ++i) last_of_slot[i] = lanes - Words + i % Words;
  const auto carried = hn::LoadU(words, last_of_slot.data());
  auto before = hn::Zero(d);
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    auto sums = hn::LoadU(d, values + i);
    HWY_UNROLL(4)
    for (int back = Words; back < lanes; back *= 2) {
      const auto from = hn::Sub(lane, hn::Set(words, back));
      const auto moved = picked(sums, hn::And(from, hn::Set(words, lanes - 1)));
      sums =
          hn::Add(sums, hn::BitCast(d, hn::IfThenZeroElse(hn::Lt(from, hn::Zero(words)), moved)));
    }
    before = hn::Add(sums, hn::BitCast(d, picked(before, carried)));
    hn::StoreU(before, d, values + i);
  }
}
#endif

/// Adds to each value of a `SlackArray` all the earlier values of the same slot. The sums may wrap
/// around.
template <int Slots, class T>
void prefix_sums(T* values, std::size_t count) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(T) < 8 && Slots * sizeof(T) % 4 == 0) {
    return prefix_sums_by_words<Slots * sizeof(T) / 4>(values, count);
  } else if constexpr (sizeof(T) < 8) {
    // Lanes narrower than words can be shuffled only within 16 bytes.
    constexpr int lanes = 16 / sizeof(T);
    const hn::FixedTag<T, lanes> d;
    const hn::FixedTag<std::uint8_t, 16> bytes;
    std::array<std::uint8_t, 16> last_of_slot{};
    for (std::size_t i = 0; i < 16; ++i)
      last_of_slot[i] = 16 - Slots * sizeof(T) + i % (Slots * sizeof(T));
    const auto carried = hn::BitCast(d, hn::LoadU(bytes, last_of_slot.data()));
    auto before = hn::Zero(d);
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < count; i += lanes) {
      auto sums = hn::Load(d, values + i);
      if constexpr (Slots < lanes) sums = hn::Add(sums, hn::ShiftLeftLanes<Slots>(d, sums));
      if constexpr (2 * Slots < lanes) sums = hn::Add(sums, hn::ShiftLeftLanes<2 * Slots>(d, sums));
      if constexpr (4 * Slots < lanes) sums = hn::Add(sums, hn::ShiftLeftLanes<4 * Slots>(d, sums));
      before = hn::Add(sums, hn::TableLookupBytes(before, carried));
      hn::Store(before, d, values + i);
    }
    return;
  }
#endif
  std::array<std::make_unsigned_t<T>, Slots> sums{};
  for (std::size_t i = 0; i < count; i += Slots) {
    for (int c = 0; c < Slots; ++c) values[i + c] = static_cast<T>(sums[c] += values[i + c]);
  }
}

/// Does as `math::rounded_mean`, on vectors of sums of 16-bit samples.
class ExactMean {
 public:
  explicit ExactMean(std::int32_t area)
      : area_(area), reciprocal_(1.0F / static_cast<float>(area)) {}

  template <class V>
  HWY_INLINE V operator()(V sums) const {
    const hn::DFromV<V> d;
    const hn::RebindToFloat<decltype(d)> real;
    const auto quotient = [&](V dividend) HWY_ATTR {
      return hn::NearestInt(hn::Mul(hn::ConvertTo(real, dividend), hn::Set(real, reciprocal_)));
    };
    // The product is within 0.008 of the mean, and no mean of at most 49 samples is that near to a
    // half.
    if (area_ <= 49) return quotient(sums);
    const V dividend = hn::Add(sums, hn::Set(d, area_ / 2));
    const V nearest = quotient(dividend);
    return hn::Add(nearest,
                   hn::ShiftRight<31>(hn::Sub(dividend, hn::Mul(nearest, hn::Set(d, area_)))));
  }

 private:
  std::int32_t area_;
  float reciprocal_;
};

/// Sums each channel over the window around each pixel of a row.
template <class T>
class RowSums {
 public:
  RowSums(std::int32_t width, std::size_t slots, const BoxFilter& box,
          const std::array<T, 4>& border_pixel)
      : width_(width),
        slots_(slots),
        box_(box),
        border_pixel_(border_pixel),
        row_(width, slots, box, border_pixel) {
    if (box.radius_x <= width) return;
    first_window_ = window_members(0, width, box.radius_x, box.border);
    values_.resize(width * slots);
    zeros_ = sums_ = values_;
  }

  /// read(x, pixels, out) supplies values from inside the row, and use(x, pixels, windows) receives
  /// their windows' sums.
  template <class Read, class Use>
  void run(const Read& read, const Use& use) {
    sum_pieces(std::cref(read), std::cref(use));
  }

 private:
  // This isn't a template, since a copy for each caller takes minutes to compile, and gains
  // nothing.
  HWY_NOINLINE void sum_pieces(
      const std::function<void(std::int32_t, std::size_t, T*)>& read,
      const std::function<void(std::int32_t, std::size_t, Windows<T>)>& use) {
    if (!first_window_.empty()) {
      read(0, width_, values_.data());
      slide_across();
      use(0, width_, Windows<T>{sums_.data(), zeros_.data()});
      return;
    }
    constexpr std::array scans{prefix_sums<1, T>, prefix_sums<2, T>, prefix_sums<3, T>,
                               prefix_sums<4, T>};
    row_.for_each_piece(read, [&](std::int32_t x, std::size_t pixels, T* values) HWY_ATTR {
      const std::size_t reach = (box_.columns() - 1) * slots_;
      scans[slots_ - 1](values, pixels * slots_ + reach);
      use(x, pixels, Windows<T>{values + reach, values - slots_});
    });
  }

  // Keeps a running sum along the row. It serves a window wider than the row, whose padding would
  // outweigh the row itself.
  void slide_across() {
    for (std::size_t c = 0; c < slots_; ++c) {
      const auto at = [&](std::int32_t x) {
        const int source = math::border_index(x, width_, box_.border);
        return source == math::outside ? border_pixel_[c] : values_[source * slots_ + c];
      };
      T sum = 0;
      for (const auto& [x, times] : first_window_) sum = static_cast<T>(sum + times * at(x));
      sums_[c] = sum;
      for (std::int32_t x = 1; x < width_; ++x) {
        sum = static_cast<T>(sum - at(x - box_.radius_x - 1) + at(x + box_.radius_x));
        sums_[x * slots_ + c] = sum;
      }
    }
  }

  std::int32_t width_;
  std::size_t slots_;
  BoxFilter box_;
  std::array<T, 4> border_pixel_;
  PaddedRow<T> row_;
  std::vector<WindowMember> first_window_;
  std::vector<T> values_;
  std::vector<T> sums_;
  std::vector<T> zeros_;
};

}  // namespace pixfuse::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
