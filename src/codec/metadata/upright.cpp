#include "codec/metadata/upright.hpp"

#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "codec/metadata/exif.hpp"
#include "codec/metadata/xmp.hpp"
#include "codec/orientation.hpp"

namespace pixfuse::detail::io {
namespace {

// Updates one XMP property for the upright picture. XMP may repeat EXIF's orientation, and it gives
// regions, such as faces, as fractions of the picture as it is stored.
void turn_upright(XmpProperty& property, int orientation) {
  if (property.schema == "tiff" && property.name == "Orientation")
    property.value = std::string(1, '1');
  if (property.schema != "stArea" && property.schema != "stDim") return;
  const bool mirrors_columns = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirrors_rows =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  if ((property.name == "x" && mirrors_columns) || (property.name == "y" && mirrors_rows)) {
    double share = 0;
    const std::string& text = property.value;
    if (std::from_chars(text.data(), text.data() + text.size(), share).ec == std::errc())
      property.value = fmt::format("{:.6f}", 1 - share);
  }
  const std::size_t axis = std::string_view("xywh").find(property.name);
  if (is_transposed(orientation) && property.name.size() == 1 && axis != std::string_view::npos)
    property.name = "yxhw"[axis];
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
  if (orientation == 1) return stored;
  edit_xmp(stored.xmp, [&](XmpProperty& property) {
    turn_upright(property, orientation);
    // After a transpose, drop XMP's resolution. EXIF has it too, with x and y already swapped.
    return !is_transposed(orientation) || property.schema != "tiff" ||
           !property.name.ends_with("Resolution");
  });
  return stored;
}

}  // namespace pixfuse::detail::io
