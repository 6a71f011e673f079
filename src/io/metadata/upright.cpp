#include "io/metadata/upright.hpp"

#include <utility>

#include "io/metadata/exif.hpp"
#include "io/orientation.hpp"

namespace pixfuse::detail::io {
namespace {

// XMP may repeat EXIF's orientation, as an attribute or as an element.
void reset_orientation(Blob& xmp) {
  constexpr std::string_view name = "tiff:Orientation";
  const std::string_view text = text_of(bytes_of(xmp));
  for (std::size_t at = text.find(name); at != std::string_view::npos;
       at = text.find(name, at + 1)) {
    const std::size_t value = text.find_first_not_of("=\"'> \t\r\n", at + name.size());
    if (value < text.size() && text[value] >= '2' && text[value] <= '8')
      xmp[value] = std::byte{'1'};
  }
}

}  // namespace

Metadata upright(Metadata stored, int orientation) {
  if (!stored.resolution) {
    Input exif(bytes_of(stored.exif));
    stored.resolution = resolution_in(Directories(exif));
  }
  if (stored.resolution && is_transposed(orientation))
    std::swap(stored.resolution->x, stored.resolution->y);
  make_exif_upright(stored.exif, orientation);
  if (orientation != 1) reset_orientation(stored.xmp);
  return stored;
}

}  // namespace pixfuse::detail::io
