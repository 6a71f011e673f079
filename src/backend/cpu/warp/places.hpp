#pragma once

#include <array>
#include <cstdint>

#include "backend/cpu/strip.hpp"

namespace pixfuse::detail::cpu {

/// The width of a warp's tiles.
inline constexpr int warp_tile_width = 128;

template <class T>
struct alignas(64) TileRow : std::array<T, warp_tile_width> {};

/// For each pixel of a tile's row, along one axis: its first tap, and the fraction of its place.
struct Taps {
  TileRow<std::int32_t> firsts;
  TileRow<std::int32_t> fractions;
};

/// Finds where in the source a warp reads.
class PlaceFinder {
 public:
  PlaceFinder(const StripTask& task, const Warp& warp);

  /// Finds the taps for `count` pixels from (left, y) on. The rest of each row holds any taps.
  void find(std::int32_t left, std::int32_t y, int count);

  std::array<Taps, 2> taps{};  ///< Across, and then down.

 private:
  void find_in_map(int axis, std::int32_t left, std::int32_t y, int count);

  const StripTask& task_;
  const Warp& warp_;
  std::int32_t to_first_;  // From a place to its first tap, with `math::place_bits` of fraction.
  // How far an affine place moves from a row's first pixel: its whole part, and its 32 fraction
  // bits.
  std::array<Taps, 2> moves_;
};

}  // namespace pixfuse::detail::cpu
