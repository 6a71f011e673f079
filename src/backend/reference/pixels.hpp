#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backend/reference/evaluate.hpp"
#include "base/integers.hpp"
#include "math/table.hpp"

namespace pixfuse::detail::reference {

/// A whole picture, pixel by pixel.
struct Pixels {
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::vector<Samples> pixels = {};

  [[nodiscard]] bool has(std::int64_t x, std::int64_t y) const {
    return x >= 0 && y >= 0 && x < width && y < height;
  }
  [[nodiscard]] const Samples& at(std::int64_t x, std::int64_t y) const {
    return pixels[y * width + x];
  }
};

inline std::int32_t label_in(const Samples& halves) {
  return halves[1] << 16 | halves[0];
}

inline Samples halves_of(std::int32_t label) {
  return {label & 0xffff, label >> 16 & 0xffff};
}

/// The index of the pixel that appears at position `i` of a line of `n` pixels with its border, or
/// -1 where that is a border's constant.
inline std::int64_t shown_at(std::int64_t i, std::int64_t n, math::Edge edge) {
  switch (edge) {
    case math::Edge::replicate: return std::clamp<std::int64_t>(i, 0, n - 1);
    case math::Edge::wrap: return floor_mod(i, n);
    case math::Edge::reflect: return std::min(floor_mod(i, 2 * n), floor_mod(-1 - i, 2 * n));
    case math::Edge::reflect101:
      return n == 1 ? 0 : std::min(floor_mod(i, 2 * n - 2), floor_mod(-i, 2 * n - 2));
    default: return i >= 0 && i < n ? i : -1;
  }
}

/// The picture that a tabulation makes from counts. Each `how.bins` counts give one row.
Pixels tabulate_counts(const math::Tabulation& how, const std::vector<double>& counts);
/// The picture that clahe's tabulation makes: a row for each slot of each tile of the work pixels.
Pixels tabulate_tiles(const math::Tabulation& how, const Pixels& source, int slots);

}  // namespace pixfuse::detail::reference
