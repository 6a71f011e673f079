#include "codec/metadata/privacy.hpp"

#include <algorithm>
#include <array>

#include "codec/metadata/native.hpp"
#include "codec/metadata/photoshop.hpp"
#include "codec/metadata/tags.hpp"
#include "codec/metadata/xmp.hpp"

namespace pixfuse::detail::io {
namespace {

using namespace std::string_view_literals;

struct TagRange {
  unsigned first;
  unsigned last;
};

// The standard EXIF tags that aren't private, in the first directory and the EXIF directory.
constexpr std::array<TagRange, 24> public_exif_tags{{
    {0x100, 0x101},    // Size
    {0x10d, 0x110},    // Document name, description, make and model
    {0x112, 0x112},    // Orientation
    {0x11a, 0x11b},    // Resolution
    {0x11d, 0x11d},    // Page name
    {0x128, 0x128},    // Resolution unit
    {0x131, 0x132},    // Software and date
    {0x13b, 0x13b},    // Artist
    {0x13e, 0x13f},    // White point and primaries
    {0x211, 0x214},    // YCbCr coding
    {0x4746, 0x4749},  // Rating
    {0x8298, 0x829d},  // Copyright, exposure time and aperture
    {0x8769, 0x8769},  // The EXIF directory
    {0x8822, 0x8824},  // Exposure program and spectral sensitivity
    {0x8827, 0x8835},  // Sensitivity
    {0x9000, 0x9012},  // Version, dates and their time zones
    {0x9101, 0x9102},  // Components and compression
    {0x9201, 0x9214},  // Exposure, flash and focal length
    {0x9286, 0x9292},  // Comment and fractions of seconds
    {0x9c9b, 0x9c9f},  // Windows's title, comment, author, keywords and subject
    {0xa000, 0xa005},  // Colour space, size and the interoperability directory
    {0xa20b, 0xa40c},  // Focal plane and camera settings
    {0xa432, 0xa434},  // The lens, but for its serial number
    {0xa436, 0xa500},  // Title, photographer, editor, software, composites and gamma
}};

void remove_private_tags(std::vector<Tag>& tags) {
  std::erase_if(tags, [](const Tag& tag) {
    return std::ranges::none_of(public_exif_tags, [&](const TagRange& range) {
      return tag.id >= range.first && tag.id <= range.last;
    });
  });
  for (Tag& tag : tags) {
    if (tag.id == tag::exif_directory) remove_private_tags(tag.children);
  }
  std::erase_if(
      tags, [](const Tag& tag) { return tag.id == tag::exif_directory && tag.children.empty(); });
}

bool is_public(const XmpProperty& property) {
  constexpr std::array syntax{"x"sv, "rdf"sv, "xml"sv};
  // In these schemas, an "Owner" is the copyright's owner, which isn't private.
  constexpr std::array rights{"xmpRights"sv, "plus"sv, "cc"sv};
  constexpr std::array standard{"dc"sv,           "dcterms"sv,     "xmp"sv,  "photoshop"sv, "lr"sv,
                                "pdf"sv,          "tiff"sv,        "exif"sv, "exifEX"sv,    "aux"sv,
                                "Iptc4xmpCore"sv, "Iptc4xmpExt"sv, "GPano"sv};
  const auto is_among = [&](const auto& schemas) {
    return std::ranges::count(schemas, property.schema) != 0;
  };
  if (is_private_name(property.name)) return is_among(rights) && property.name.starts_with("Owner");
  return is_among(syntax) || is_among(rights) || is_among(standard);
}

bool is_public_dataset(unsigned number, Bytes /*data*/) {
  // The place that is shown, the city, sublocation, state and country, and the owner's id.
  constexpr std::array<unsigned, 8> private_datasets{26, 27, 90, 92, 95, 100, 101, 188};
  return std::ranges::count(private_datasets, number - 0x200) == 0;
}

}  // namespace

bool is_private_name(std::string_view name) {
  std::string letters;
  for (const char c : name) {
    if ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') letters += static_cast<char>(c | 0x20);
  }
  constexpr std::array parts{"gps"sv,      "latitude"sv, "longitude"sv, "altitude"sv, "location"sv,
                             "country"sv,  "province"sv, "serial"sv,    "owner"sv,    "makernote"sv,
                             "uniqueid"sv, "computer"sv, "ancestors"sv};
  constexpr std::array wholes{"city"sv,    "state"sv,   "coverage"sv,
                              "spatial"sv, "history"sv, "thumburi"sv};
  const bool is_of_copyright = letters.find("copyright") != std::string::npos;
  return !is_of_copyright && (std::ranges::count(wholes, letters) != 0 ||
                              std::ranges::any_of(parts, [&](std::string_view part) {
                                return letters.find(part) != std::string::npos;
                              }));
}

bool remove_private(Metadata& metadata) {
  // The EXIF block is rebuilt, so that no byte of a removed field stays behind in it.
  std::vector<Tag> tags = tags_in_block(bytes_of(metadata.exif), FirstFields::all);
  remove_private_tags(tags);
  metadata.exif = exif_block(
      tags, starts_with(bytes_of(metadata.exif), "MM") ? ByteOrder::big : ByteOrder::little);

  NativeBlocks::edit(metadata, [](NativeBlocks& native) {
    std::erase_if(native.blocks, [](const NativeBlocks::Block& block) { return block.is_private; });
    native.iptc = filter_datasets(bytes_of(native.iptc), is_public_dataset);
  });

  if (edit_xmp(metadata.xmp, is_public)) return true;
  metadata.xmp.clear();
  return false;
}

}  // namespace pixfuse::detail::io
