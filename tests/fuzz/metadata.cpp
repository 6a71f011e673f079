// Any bytes can be taken for EXIF, XMP, Photoshop's resources or IPTC, and cleaned. Cleaning them
// again changes nothing.

#include "codec/jpeg/extended_xmp.hpp"
#include "codec/metadata/embedded.hpp"
#include "codec/metadata/exif.hpp"
#include "codec/metadata/photoshop.hpp"
#include "codec/metadata/previews.hpp"
#include "codec/metadata/privacy.hpp"
#include "codec/metadata/xmp.hpp"
#include "fuzz/target.hpp"
#include "job/follow_metadata.hpp"

namespace {

namespace pf = pixfuse;
namespace detail = pf::detail;
namespace io = detail::io;
using detail::Bytes;

void try_blocks(Bytes block) {
  pf::Metadata metadata{.xmp = detail::blob_of(block), .resolution = pf::Resolution{200, 100}};
  if (io::is_exif(block)) metadata.exif = metadata.xmp;
  io::remove_previews(metadata);
  io::follow_placement(metadata, {.across = {0, 2}, .down = {-2, 0}, .shows_whole_input = false},
                       false);
  io::set_stated_size(metadata, 3, 70000);
  io::remove_private(metadata);
  require(metadata.exif.empty() || io::is_exif(detail::bytes_of(metadata.exif)),
          "cleaned EXIF is still EXIF");
  const bool is_well_formed = io::edit_xmp(metadata.xmp, [](io::XmpProperty& property) {
    require(!property.name.starts_with("GPS"), "cleaned XMP has no location");
    return true;
  });
  require(is_well_formed, "cleaned XMP is well-formed");
}

void try_lists(Bytes list) {
  const auto is_even = [](unsigned number, Bytes) { return number % 2 == 0; };
  for (const auto filter : {io::filter_resources, io::filter_datasets}) {
    const detail::Blob once = filter(list, is_even);
    require(filter(detail::bytes_of(once), is_even) == once, "filtering again changes nothing");
  }
}

}  // namespace

void try_input(const std::uint8_t* data, std::size_t size) {
  const Bytes bytes(data, size);
  try_blocks(bytes);
  try_lists(bytes);
  const io::jpeg::SplitXmp split = io::jpeg::split_xmp(detail::blob_of(bytes));
  io::jpeg::ExtendedXmpReader reader;
  for (const detail::Blob& segment : split.extension) reader.add(detail::bytes_of(segment));
  require(reader.joined() == detail::blob_of(bytes), "an extension holds all of its packet");
  detail::Blob main = split.main;
  require(io::jpeg::join_xmp(main, bytes), "a packet that was split can be joined");
  if (const auto found = io::find_embedded_picture(bytes)) {
    require(found->size_bytes > 0 && found->offset + found->size_bytes <= size,
            "an embedded picture lies within the bytes");
    require(io::holds_picture(bytes), "bytes with an embedded picture hold one");
  }
}
