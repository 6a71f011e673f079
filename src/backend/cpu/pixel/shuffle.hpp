#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <pixfuse/view.hpp>

#include "ir/program.hpp"

namespace pixfuse::detail::cpu {

/// A program that only reorders a pixel's 8-bit or 16-bit samples and inserts constant ones, turned
/// into a byte shuffle that handles all the pixels in 16 bytes at once.
struct Shuffle {
  static constexpr std::size_t table_bytes = 16;
  static constexpr std::uint8_t no_source = 0x80;

  static std::optional<Shuffle> of(const Program& program, Format input);

  /// Converts `count` interleaved pixels. `from` and `to` may not overlap.
  void run(const std::byte* from, std::size_t count, std::byte* to) const;

  std::size_t input_bytes;
  std::size_t output_bytes;
  std::size_t pixels_at_once;
  std::array<std::uint8_t, table_bytes> sources = {};
  std::array<std::uint8_t, table_bytes> constants = {};
};

/// Copies `count` pixels of each row to a dense plane, from one that is dense or mirrored and
/// doesn't overlap it.
void copy_rows(const Plane& from, const Plane& to, std::size_t count, std::int32_t rows);

/// Copies `count` pixels that lie backwards in memory from `first`, so that they run forwards from
/// `to`. The two ranges may not overlap.
void copy_mirrored(const std::byte* first, std::size_t pixel_bytes, std::size_t count,
                   std::byte* to);

}  // namespace pixfuse::detail::cpu
