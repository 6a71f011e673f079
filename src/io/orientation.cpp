#include "io/orientation.hpp"

#include <utility>

#include "core/view.hpp"

namespace pixfuse::detail::io {

int exif_orientation(Bytes exif) {
  const bool big_endian = starts_with(exif, "MM");
  // Whatever lies past the end reads as 0, which ends the search.
  const auto number = [&](std::uint64_t offset, unsigned size) {
    std::uint64_t value = 0;
    for (unsigned i = 0; i < size && offset + size <= exif.size(); ++i) {
      value = value << 8 | exif[offset + (big_endian ? i : size - 1 - i)];
    }
    return value;
  };
  constexpr unsigned orientation_tag = 0x0112;
  constexpr unsigned long_type = 4;
  const std::uint64_t directory = number(4, 4);
  for (std::uint64_t i = 0; i < number(directory, 2); ++i) {
    const std::uint64_t entry = directory + 2 + 12 * i;
    if (number(entry, 2) != orientation_tag) continue;
    const std::uint64_t value = number(entry + 8, number(entry + 2, 2) == long_type ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

Image upright(Image stored, int orientation) {
  if (orientation == 1) return stored;
  View view = stored.view();
  Plane& plane = view.planes[0];
  const bool mirrored = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool flipped = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  plane.data = address_of(plane, mirrored ? view.width - 1 : 0, flipped ? view.height - 1 : 0);
  if (mirrored) plane.pixel_stride_bytes *= -1;
  if (flipped) plane.row_stride_bytes *= -1;
  if (orientation >= 5) {
    std::swap(view.width, view.height);
    std::swap(plane.row_stride_bytes, plane.pixel_stride_bytes);
  }
  return Image(view);
}

}  // namespace pixfuse::detail::io
