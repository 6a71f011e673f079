#include "job/follow_metadata.hpp"

#include <algorithm>
#include <cmath>

#include "codec/metadata/exif.hpp"
#include "codec/metadata/xmp.hpp"
#include "codec/source_file.hpp"

namespace pixfuse::detail::io {
namespace {

// Returns the resolution at which the result prints at the same scale as the input. A warp that
// isn't uniform has no such resolution, so the old one is kept only if the size hasn't changed.
std::optional<Resolution> placed(const Resolution& given, const Placement& placement,
                                 bool keeps_size) {
  if (!placement.is_uniform) return keeps_size ? std::optional(given) : std::nullopt;
  const auto along = [&](const std::array<double, 2>& step) {
    const double across = step[0] / given.x;
    const double down = step[1] / given.y;
    const double count = 1 / std::sqrt(across * across + down * down);
    const double rounded = std::round(count * 1e6) / 1e6;
    return std::abs(rounded - count) < 1e-12 * count ? rounded : count;
  };
  const Resolution result{along(placement.across), along(placement.down), given.per_inch};
  const bool is_valid = result.x > 0 && result.y > 0 && std::isfinite(result.x + result.y);
  return is_valid ? std::optional(result) : std::nullopt;
}

void follow_in_exif(Blob& exif, const Placement& placement, bool keeps_size) {
  constexpr unsigned subject_area = 0x9214;
  constexpr unsigned subject_location = 0xa214;
  constexpr unsigned focal_plane_x = 0xa20e;
  constexpr unsigned focal_plane_y = 0xa20f;
  Input input(bytes_of(exif));
  const std::optional<Resolution> given = resolution_in(Directories(input));
  remove_exif_fields(exif, {subject_area, subject_location});
  const auto is_whole_pixel = [](const std::array<double, 2>& step) {
    return std::abs(step[0]) + std::abs(step[1]) == 1;
  };
  // The focal plane resolutions give pixels per length on the sensor, so scaling makes them wrong.
  if (!is_whole_pixel(placement.across) || !is_whole_pixel(placement.down))
    remove_exif_fields(exif, {focal_plane_x, focal_plane_y});
  if (!given) return;
  if (const std::optional<Resolution> result = placed(*given, placement, keeps_size)) {
    exif = with_resolution(std::move(exif), *result);
  } else {
    remove_exif_fields(exif, {tag::x_resolution, tag::y_resolution});
  }
}

}  // namespace

void follow_placement(Metadata& metadata, const Placement& placement, bool keeps_size) {
  if (placement.is_unchanged()) return;
  const std::optional<Resolution> given = metadata.resolution;
  if (given) metadata.resolution = placed(*given, placement, keeps_size);
  follow_in_exif(metadata.exif, placement, keeps_size);
  edit_xmp(metadata.xmp, [&](XmpProperty& property) {
    const std::string_view schema = property.schema;
    if (schema == "tiff" && property.name.find("Resolution") != std::string::npos)
      return metadata.resolution == given;
    if (schema == "exif" && (property.name == "SubjectArea" || property.name == "SubjectLocation"))
      return false;
    return placement.shows_whole_input || (schema != "mwg-rs" && schema != "MP" &&
                                           schema != "GPano" && property.name != "ImageRegion");
  });
  if (!metadata.origin) return;
  Origin origin = *metadata.origin;
  origin.change = std::max(origin.change, !placement.is_uniform         ? Change::distorted
                                          : placement.shows_whole_input ? Change::reshaped
                                                                        : Change::moved);
  metadata.origin = std::make_shared<const Origin>(std::move(origin));
}

void set_stated_size(Metadata& metadata, std::int32_t width, std::int32_t height) {
  set_exif_size(metadata.exif, width, height);
  edit_xmp(metadata.xmp, [&](XmpProperty& property) {
    if (property.schema != "tiff" && property.schema != "exif") return true;
    if (property.name == "ImageWidth" || property.name == "PixelXDimension")
      property.value = std::to_string(width);
    if (property.name == "ImageLength" || property.name == "PixelYDimension")
      property.value = std::to_string(height);
    return true;
  });
}

}  // namespace pixfuse::detail::io
