#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

namespace pixfuse {

namespace detail {
struct NativeBlocks;
struct Origin;
}  // namespace detail

struct Resolution {
  double x = 0;
  double y = 0;
  bool per_inch = true;  ///< Pixels an inch. If false, only the ratio of `x` to `y` has a meaning.

  friend constexpr bool operator==(const Resolution&, const Resolution&) = default;
};

/// What a file says about its picture. Each part is empty where the file has none.
struct Metadata {
  std::vector<std::byte> icc_profile = {};
  /// From its TIFF header on. Loading resets the orientation, and removes previews.
  std::vector<std::byte> exif = {};
  std::vector<std::byte> xmp = {};
  std::optional<Resolution> resolution = {};
  /// What only a file of the same format has a place for, such as a PNG's gamma and text.
  std::shared_ptr<const detail::NativeBlocks> native = {};
  /// Whether s16 samples hold the levels of 8 bits, as `sobel` leaves them, so that 255 is white.
  bool has_8_bit_levels = false;
  /// The file that the picture was read from. Saving over that file keeps all that it holds.
  std::shared_ptr<const detail::Origin> origin = {};
};

}  // namespace pixfuse
