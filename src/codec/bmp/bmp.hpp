#pragma once

// What reading and writing a BMP share.

#include <array>
#include <memory>

#include "codec/writer.hpp"

namespace pixfuse::detail::io::bmp {

/// Where each field lies in the file, from version 3 on.
namespace at {
inline constexpr unsigned file_bytes = 2;
inline constexpr unsigned pixel_offset = 10;
inline constexpr unsigned info = 14;
inline constexpr unsigned width = 18;
inline constexpr unsigned height = 22;
inline constexpr unsigned planes = 26;
inline constexpr unsigned bits = 28;
inline constexpr unsigned compression = 30;
inline constexpr unsigned pixel_bytes = 34;
inline constexpr unsigned resolution = 38;
inline constexpr unsigned colors = 46;
inline constexpr unsigned masks = 54;
inline constexpr unsigned color_space = 70;
inline constexpr unsigned intent = 122;
inline constexpr unsigned profile_offset = 126;
inline constexpr unsigned profile_bytes = 130;
}  // namespace at

/// The size of the header at `at::info`, which tells its version.
enum InfoBytes : unsigned { os2_v1 = 12, v3 = 40, os2_v2 = 64, v5 = 124 };
enum Compression : unsigned {
  none = 0,
  runs_8 = 1,
  runs_4 = 2,
  bit_fields = 3,
  bit_fields_with_alpha = 6
};
enum ColorSpace : unsigned { srgb = 0x73524742, embedded_profile = 0x4d424544 };

/// The bit masks of red, green, blue and alpha in a pixel.
using Masks = std::array<std::uint32_t, 4>;
inline constexpr Masks byte_masks{0xff0000, 0xff00, 0xff, 0xff000000};

constexpr std::uint64_t padded_row_bytes(std::uint64_t width, unsigned bits) {
  return (width * bits + 31) / 32 * 4;
}

std::unique_ptr<Writer> open_writer(const Destination& destination);

}  // namespace pixfuse::detail::io::bmp
