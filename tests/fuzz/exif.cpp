// Any EXIF block can be made upright, resized and moved into a TIFF's directories.

#include "codec/metadata/exif.hpp"

#include "codec/metadata/tags.hpp"
#include "codec/metadata/upright.hpp"
#include "fuzz/target.hpp"

void try_input(const std::uint8_t* data, std::size_t size) {
  namespace detail = pixfuse::detail;
  namespace io = detail::io;
  const detail::Bytes block(data, size);
  if (!io::is_exif(block)) return;
  detail::Blob exif = io::upright({.exif = detail::blob_of(block), .xmp = detail::blob_of(block)},
                                  io::exif_orientation(block))
                          .exif;
  io::set_exif_size(exif, 70000, 1);
  exif = io::with_resolution(exif, {300, 150});
  require(io::is_exif(detail::bytes_of(exif)), "an edited block is still EXIF");
  require(io::exif_orientation(detail::bytes_of(exif)) == 1, "an edited block is upright");

  const auto moved = [](const detail::Blob& from) {
    detail::Input input(detail::bytes_of(from));
    return io::exif_block(
        io::descriptive_tags(io::Directories(input), [](std::uint64_t) { return true; }));
  };
  const detail::Blob once = moved(exif);
  require(moved(once) == once, "moving the fields again changes nothing");
}
