#pragma once

#include <cstdint>
#include <optional>

#include <pixfuse/format.hpp>

#include "base/buffer.hpp"
#include "codec/tiff/library.hpp"

namespace pixfuse::detail::io::tiff {

/// Whether the library's picture is compressed with deflate.
bool is_deflated(const Library& library);

/// The bytes that a whole strip or tile unpacks to.
std::uint64_t unpacked_block_bytes(const Library& library);

/// Turns a TIFF's strips or tiles into rows of interleaved samples, whatever they stand for.
class Blocks {
 public:
  /// Which samples are kept.
  struct Selection {
    int channels;
    int first_channel = 0;
    std::uint32_t slice = 0;   ///< Of a volume in tiles.
    bool has_indices = false;  ///< Whether the first channel holds indices, which aren't scaled.
  };

  Blocks(Library& library, const Selection& selection);

  /// Whether the samples are of a kind that can be read.
  [[nodiscard]] bool is_supported() const;
  [[nodiscard]] unsigned bits() const { return bits_; }
  [[nodiscard]] Sample sample() const;
  /// Looks through 32-bit integers, which programs use for small values too. If a narrower type
  /// or a float holds them all, they keep their values in that. Otherwise their full scale becomes
  /// a float's 1, and the result is false.
  bool fit_wide_integers();
  /// Whether a 64-bit float so far has had to be rounded.
  [[nodiscard]] bool has_rounded() const { return has_rounded_; }
  [[nodiscard]] bool has_wide_integers() const {
    return bits_ == 32 && kind_ != SAMPLEFORMAT_IEEEFP;
  }
  /// The memory that one strip or tile is decoded into.
  [[nodiscard]] std::uint64_t block_bytes() const { return block_row_bytes_ * block_height_; }
  /// That, the rows made from it, and the compressed bytes that libtiff holds.
  [[nodiscard]] std::uint64_t held_bytes(std::uint64_t file_bytes) const;

  /// Rows must be asked for in order. The caller may change one, and it lasts until the next.
  std::uint8_t* row(std::uint32_t y);

 private:
  void decode(std::uint32_t x, std::uint32_t y, std::uint16_t plane, std::uint32_t rows);
  /// Takes `count` pixels of one plane, or of all if there is only one.
  void unpack(const std::uint8_t* stored, std::uint32_t count, int plane, std::uint8_t* out) const;
  [[nodiscard]] std::uint32_t checksum_of_block(std::uint32_t rows) const;
  template <class T>
  [[nodiscard]] T sample_at(const std::uint8_t* stored, std::size_t index, bool is_index) const;

  Library& library_;
  int channels_;
  int first_channel_;
  std::uint32_t slice_;
  bool has_indices_;
  unsigned bits_;
  unsigned kind_;
  unsigned stored_channels_;
  bool is_planar_;
  bool is_tiled_;
  bool is_by_line_ = false;
  mutable bool has_rounded_ = false;
  /// Set if wide integers keep their values.
  std::optional<Sample> fitted_;
  std::uint32_t width_;
  std::uint32_t height_;
  std::uint32_t block_width_;
  std::uint32_t block_height_;
  std::uint64_t block_row_bytes_;
  Buffer block_;
  Buffer rows_;
};

}  // namespace pixfuse::detail::io::tiff
