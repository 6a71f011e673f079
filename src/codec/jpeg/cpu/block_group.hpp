#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace pixfuse::detail::io::jpeg {

/// The quantised coefficients of neighbouring blocks, laid out so that each block is a SIMD lane.
struct alignas(64) BlockGroup {
  static constexpr int blocks = 16;

  /// By place in zigzag order, and then by block.
  std::array<std::int16_t, std::size_t{64} * blocks> coefficients{};
};

/// Turns each block of a group into `side` × `side` samples, and clears it. `steps` is the
/// quantisation table, in zigzag order. Returns false if a block is so large that libjpeg's plain
/// and SIMD code would differ.
bool transform_group(BlockGroup& group, int side, const std::uint16_t* steps, std::uint8_t* samples,
                     std::ptrdiff_t pitch);

}  // namespace pixfuse::detail::io::jpeg
