#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/buffer.hpp"
#include "base/integers.hpp"
#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

/// Loops may run on to the end of a vector, in arrays that have this much room on each side.
inline constexpr std::size_t slack_bytes = 64;

/// A zeroed array with `slack_bytes` of room on each side.
template <class T>
class SlackArray {
 public:
  explicit SlackArray(std::size_t count) : memory_(count * sizeof(T) + 2 * slack_bytes) {
    std::memset(memory_.data(), 0, count * sizeof(T) + 2 * slack_bytes);
  }

  [[nodiscard]] T* data() const { return memory_.data<T>() + slack_bytes / sizeof(T); }

 private:
  Buffer memory_;
};

/// Walks along a row in pieces that stay in the first-level cache. Each piece comes with the pixels
/// on either side that its windows cover.
template <class T>
class PaddedRow {
 public:
  PaddedRow(std::int32_t width, std::size_t slots, const BoxFilter& box,
            const std::array<T, 4>& border_pixel)
      : width_(width),
        slots_(slots),
        box_(box),
        border_pixel_(border_pixel),
        piece_(choose_piece()),
        values_((piece_ + box.columns()) * slots) {}

  [[nodiscard]] std::int32_t piece_pixels() const { return piece_; }

  /// For each piece, read(x, pixels, out) supplies values from inside the row. Then use(x, pixels,
  /// values) gets the padded piece, which starts a radius before `x`, in a `SlackArray` that it may
  /// overwrite.
  template <class Read, class Use>
  PIXFUSE_INLINE void for_each_piece(const Read& read, const Use& use) const {
    for (std::int32_t x = 0; x < width_; x += piece_) {
      const std::int32_t pixels = std::min(piece_, width_ - x);
      const std::int32_t begin = x - box_.radius_x;
      const std::int32_t end = x + pixels + box_.radius_x;
      const Inside inside{std::max(begin, 0), std::min(end, width_),
                          values_.data() + std::max(-begin, 0) * slots_};
      read(inside.first, inside.last - inside.first, inside.values);
      fill_border(read, inside, begin, inside.first);
      fill_border(read, inside, inside.last, end);
      use(x, pixels, values_.data());
    }
  }

 private:
  struct Inside {
    std::int32_t first;
    std::int32_t last;
    T* values;
  };

  [[nodiscard]] std::int32_t choose_piece() const {
    constexpr std::size_t piece_bytes = 4096;
    const std::int64_t wanted =
        std::max<std::int64_t>(piece_bytes / (slots_ * sizeof(T)), 8 * box_.radius_x);
    const std::int64_t even_share = ceil_div(width_, ceil_div(width_, wanted));
    return static_cast<std::int32_t>(std::min<std::int64_t>(round_up(even_share, 64), width_));
  }

  template <class Read>
  void fill_border(const Read& read, const Inside inside, std::int32_t begin,
                   std::int32_t end) const {
    const auto slots = static_cast<std::ptrdiff_t>(slots_);
    const auto at = [=](std::int32_t x) { return inside.values + (x - inside.first) * slots; };
    for (std::int32_t x = begin; x < end; ++x) {
      const int source = math::border_index(x, width_, box_.border);
      if (source != math::outside && (source < inside.first || source >= inside.last)) {
        read(source, 1, at(x));
        continue;
      }
      const T* const pixel = source == math::outside ? border_pixel_.data() : at(source);
      // A fixed bound keeps this from becoming a call to memmove.
      for (std::ptrdiff_t c = 0; c < 4; ++c) {
        if (c < slots) at(x)[c] = pixel[c];
      }
    }
  }

  std::int32_t width_;
  std::size_t slots_;
  BoxFilter box_;
  std::array<T, 4> border_pixel_;
  std::int32_t piece_;
  SlackArray<T> values_;
};

}  // namespace pixfuse::detail::cpu
