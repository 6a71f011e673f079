#include "io/reader.hpp"

#include "core/check_view.hpp"

#include <cstring>

#include "io/metadata/exif.hpp"

namespace pixfuse::detail::io {

void Reader::read(const View& band) {
  read_rows(band);
  first_row_ += band.height;
}

void Reader::read_from_whole(const View& band, const std::function<void(const View&)>& decode) {
  if (band.height == header.height && is_contiguous(band)) return decode(band);
  if (first_row_ == 0) {
    whole_ = Image(header.width, header.height, header.format);
    decode(whole_.view());
  }
  for (std::int32_t y = 0; y < band.height; ++y)
    std::memcpy(row_of(band, y), row_of(whole_, first_row_ + y), row_bytes_of(band));
}

void Reader::read_stored(const View& band, const StoredRows& stored,
                         const std::function<void(Bytes, std::uint8_t*)>& unpack) const {
  for_each_band(
      band, std::max(1, rows_in_cache(stored.stride_bytes) / 4),
      [&](const View& part, std::int32_t y) {
        const std::int32_t first =
            stored.is_bottom_up ? header.height - (first_row_ + y) - part.height : first_row_ + y;
        const Bytes bytes = bytes_at(stored.offset + first * stored.stride_bytes,
                                     (part.height - 1) * stored.stride_bytes + stored.row_bytes);
        for (std::int32_t i = 0; i < part.height; ++i)
          unpack(bytes.subspan(i * stored.stride_bytes, stored.row_bytes),
                 row_of(part, stored.is_bottom_up ? part.height - 1 - i : i));
      });
}

void Reader::set_size(std::uint64_t width, std::uint64_t height) {
  if (width == 0 || height == 0) fail_damaged("it claims a size of {}x{}", width, height);
  // The last bound keeps every count of bytes from overflowing, whatever the limit is set to.
  if (width > longest_side || height > longest_side || width * height > options.max_pixels ||
      width * height > std::uint64_t{1} << 48) {
    fail(ErrorCode::limit_exceeded,
         "the file claims {}x{} pixels; the limit is {} pixels (max_pixels, or --max-pixels), and "
         "{} on a side",
         width, height, options.max_pixels, longest_side);
  }
  header.width = static_cast<std::int32_t>(width);
  header.height = static_cast<std::int32_t>(height);
}

void Reader::require_bytes_for(std::uint64_t pixels, std::uint64_t most_pixels_a_byte) const {
  constexpr std::uint64_t always_allowed = 1 << 24;
  if (pixels > always_allowed && pixels / most_pixels_a_byte > input.size()) {
    fail(ErrorCode::corrupt_file, "the {} file is cut short: {} bytes can't hold {} pixels", name_,
         input.size(), pixels);
  }
}

void Reader::count_metadata(std::uint64_t size_bytes) {
  if (size_bytes > options.max_metadata_bytes - metadata_bytes_) {
    fail(ErrorCode::limit_exceeded,
         "the file has more metadata than the limit of {} bytes (max_metadata_bytes, or "
         "--max-metadata)",
         options.max_metadata_bytes);
  }
  metadata_bytes_ += size_bytes;
}

void Reader::set_exif(Bytes exif) {
  // JPEG needs this prefix, and programs copy it into other formats.
  if (starts_with(exif, exif_prefix)) exif = exif.subspan(exif_prefix.size());
  if (!header.metadata.exif.empty() || !is_exif(exif)) return;
  header.metadata.exif = blob_of(exif);
  header.orientation = exif_orientation(exif);
}

Bytes Reader::bytes_at(std::uint64_t offset, std::uint64_t count) const {
  const Bytes bytes = input.window(offset, count);
  if (bytes.size() < count) fail_truncated();
  return bytes;
}

Bytes Reader::take(std::size_t count) {
  const Bytes bytes = bytes_at(position, count);
  position += count;
  return bytes;
}

void Reader::warn(std::string_view message) const {
  if (options.on_warning) options.on_warning(std::string(message));
}

void Reader::warn_of_more_pictures() const {
  warn("the file has more pictures after the first, which were not read");
}

void Reader::fail_truncated() const {
  fail(ErrorCode::corrupt_file, "the {} file is cut short", name_);
}

}  // namespace pixfuse::detail::io
