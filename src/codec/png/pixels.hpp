#pragma once

#include <array>
#include <cstdint>

#include <pixfuse/format.hpp>

#include "codec/samples.hpp"
#include "codec/source_file.hpp"

namespace pixfuse::detail::io::png {

/// How a PNG stores its pixels, and how they unpack.
class Pixels {
 public:
  Pixels() = default;
  Pixels(unsigned depth, unsigned color_type);

  [[nodiscard]] bool is_valid() const;
  [[nodiscard]] bool lacks_palette() const;
  void set_palette(Bytes chunk);
  void set_transparency(Bytes chunk);

  /// Makes indices, and gray levels of up to 8 bits, unpack to their own values, and makes any
  /// transparent colour opaque. Returns whether that changes the picture.
  bool unpack_as_labels();

  [[nodiscard]] Format format() const;
  /// The bytes that this many pixels take in the file.
  [[nodiscard]] std::uint64_t stored_bytes(std::uint64_t count) const {
    return (count * channels_ * depth_ + 7) / 8;
  }

  void unpack(const std::uint8_t* stored, std::size_t count, std::uint8_t* out) const;

  /// The palette, if the pixels are indices.
  [[nodiscard]] std::optional<PaletteCoding> palette() const;
  /// Marks the indices of a stored row as used.
  void note_indices(const std::uint8_t* stored, std::size_t count, PaletteCoding& palette) const;
  /// A bKGD chunk's colour as 16-bit red, green and blue. Empty if the chunk is damaged.
  [[nodiscard]] Blob background_of(Bytes chunk) const;

 private:
  void unpack_with_key(const std::uint8_t* stored, std::size_t count, std::uint8_t* out) const;

  unsigned depth_ = 0;
  unsigned color_type_ = 0;
  unsigned channels_ = 0;
  unsigned palette_count_ = 0;
  bool has_transparency_ = false;
  /// What each index, or each gray level of 8 bits or fewer, unpacks to.
  Palette table_{};
  /// The transparent colour, as stored.
  std::array<std::uint8_t, 6> key_{};
};

}  // namespace pixfuse::detail::io::png
