#include "io/codec.hpp"

#include <cstring>

#include "core/fail.hpp"
#include "core/format.hpp"

namespace pixfuse::detail::io {

Image image_for(std::uint64_t width, std::uint64_t height, Format format,
                const LoadOptions& options) {
  if (width == 0 || height == 0)
    fail(ErrorCode::corrupt_file, "the file claims a size of {}x{}", width, height);
  if (width > max_side || height > max_side || width * height > options.max_pixels) {
    fail(ErrorCode::limit_exceeded,
         "the file claims {}x{} pixels; the limit is {} pixels, and {} on a side", width, height,
         options.max_pixels, max_side);
  }
  return {static_cast<std::int32_t>(width), static_cast<std::int32_t>(height), format};
}

Format file_order(bool color, bool alpha, Sample sample) {
  return nearest_format({Channels::rgba, sample}, color, alpha);
}

Sample unsigned_sample(Format picture) {
  return picture.sample == Sample::u8 ? Sample::u8 : Sample::u16;
}

bool starts_with(Bytes file, std::string_view signature) {
  return file.size() >= signature.size() &&
         std::memcmp(file.data(), signature.data(), signature.size()) == 0;
}

void warn(const LoadOptions& options, std::string_view message) {
  if (options.on_warning) options.on_warning(std::string(message));
}

void fail_truncated(std::string_view codec) {
  fail(ErrorCode::corrupt_file, "the {} file is cut short", codec);
}

void append(std::vector<std::byte>& file, const void* data, std::size_t size) {
  const auto* const first = static_cast<const std::byte*>(data);
  file.insert(file.end(), first, first + size);
}

}  // namespace pixfuse::detail::io
