#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/cpu/strip.hpp"

namespace pixfuse::detail::cpu {

/// Reads and interpolates a warp's source, for any sample type, inside the picture or past its
/// edges.
class WarpSource {
 public:
  WarpSource(const StripTask& task, const Warp& warp);

  /// The pixel at (x, y). Past an edge, the border supplies it.
  [[nodiscard]] const std::byte* at(int x, int y) const {
    x = math::border_index(x, view.width, border_);
    y = math::border_index(y, view.height, border_);
    return (x | y) < 0 ? constant_.data() : address_of(view.planes[0], x, y);
  }

  /// A constant border's pixel, with room for four samples.
  [[nodiscard]] const std::byte* constant() const { return constant_.data(); }

  /// What interpolating gives where every tap lies in a constant border.
  [[nodiscard]] const std::byte* far_result() const { return far_result_.data(); }

  /// Interpolates one pixel, given its first tap (x, y) and the fractions of its places.
  void interpolate(int x, int y, int x_fraction, int y_fraction, std::byte* result) const {
    interpolate_(*this, x, y, x_fraction, y_fraction, result);
  }

  const View view;
  const int slots;
  const int weight_slot;

 private:
  math::Edge border_;
  alignas(4) std::array<std::byte, 16> constant_{};
  alignas(4) std::array<std::byte, 16> far_result_{};
  void (*interpolate_)(const WarpSource&, int, int, int, int, std::byte*) = nullptr;
};

}  // namespace pixfuse::detail::cpu
