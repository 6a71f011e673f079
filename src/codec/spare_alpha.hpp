#pragma once

#include <pixfuse/io.hpp>

namespace pixfuse::detail::io {

/// Whether the spare byte of a TGA's or a BMP's pixels is alpha. Writers that don't declare it put
/// either real alpha or zeros there, so in that case `is_ever_set` is called to look through the
/// pixels.
template <class Look>
bool keeps_alpha(FileAlpha choice, bool is_declared, const Look& is_ever_set) {
  if (choice != FileAlpha::automatic) return choice != FileAlpha::ignore;
  return is_declared || is_ever_set();
}

/// Whether any pixel's last byte isn't zero.
inline bool has_last_byte_set(std::span<const std::uint8_t> pixels, std::size_t pixel_bytes) {
  for (std::size_t i = pixel_bytes - 1; i < pixels.size(); i += pixel_bytes) {
    if (pixels[i] != 0) return true;
  }
  return false;
}

}  // namespace pixfuse::detail::io
