#include "codec/metadata/previews.hpp"

#include <algorithm>
#include <array>

#include "codec/metadata/embedded.hpp"
#include "codec/metadata/exif.hpp"
#include "codec/metadata/xmp.hpp"

namespace pixfuse::detail::io {
namespace {

bool is_preview_or_companion(const XmpProperty& property) {
  using namespace std::string_view_literals;
  constexpr std::array schemas{"xmpGImg"sv,   "GImage"sv, "GDepth"sv,    "Device"sv,
                               "Container"sv, "hdrgm"sv,  "HDRGainMap"sv};
  const std::string& name = property.name;
  return std::ranges::count(schemas, property.schema) != 0 ||
         (property.schema == "xmp" && name == "Thumbnails") ||
         (property.schema == "dcterms" && name == "provenance") ||
         (property.schema == "GCamera" &&
          (name.starts_with("MotionPhoto") || name.starts_with("MicroVideo"))) ||
         holds_picture(bytes_of(property.value)) ||
         is_named_as_preview(name, property.value.size());
}

}  // namespace

void remove_previews(Metadata& metadata) {
  remove_exif_previews(metadata.exif);
  edit_xmp(metadata.xmp, [](XmpProperty& property) { return !is_preview_or_companion(property); });
  // A picture in an XML comment, or in a packet that isn't well-formed, can't be removed on its
  // own, so the whole packet is dropped.
  if (holds_picture(bytes_of(metadata.xmp))) metadata.xmp.clear();
}

}  // namespace pixfuse::detail::io
