#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/cpu/strip.hpp"

namespace pixfuse::detail::cpu {

/// A warp's source, in any sample type, at any place.
class WarpSource {
 public:
  WarpSource(const StripTask& task, const Warp& warp);

  /// The pixel there, by the border's rule.
  [[nodiscard]] const std::byte* at(int x, int y) const {
    x = math::border_index(x, view.width, border_);
    y = math::border_index(y, view.height, border_);
    return (x | y) < 0 ? constant_.data() : address_of(view.planes[0], x, y);
  }

  /// A constant border's pixel, with room for four samples.
  [[nodiscard]] const std::byte* constant() const { return constant_.data(); }

  /// Copies the nearest pixels.
  void pick(const int* columns, const int* rows, std::size_t count, std::byte* result) const;
  /// From the first taps, and the places' fractions.
  void interpolate(int x, int y, int x_fraction, int y_fraction, std::byte* result) const {
    interpolate_(*this, x, y, x_fraction, y_fraction, result);
  }

  const View view;
  const int slots;
  const int weight_slot;

 private:
  math::Edge border_;
  alignas(4) std::array<std::byte, 16> constant_{};
  void (*interpolate_)(const WarpSource&, int, int, int, int, std::byte*) = nullptr;
};

}  // namespace pixfuse::detail::cpu
