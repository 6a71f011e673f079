#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <pixfuse/io.hpp>

namespace pixfuse::detail::io {

using Bytes = std::span<const std::uint8_t>;

/// One file format. Errors say what is wrong; the caller adds the file's name.
struct Codec {
  FileFormat format;
  std::string_view name;
  std::span<const std::string_view> extensions;
  bool (*recognises)(Bytes file);
  /// Gives gray, graya, rgb or rgba, with straight alpha.
  Image (*decode)(Bytes file, const LoadOptions& options);
  /// The format nearest to a picture's that the file can hold.
  Format (*stored_format)(Format picture);
  /// Takes a packed picture in a format that `stored_format` gave.
  std::vector<std::byte> (*encode)(const View& picture);
};

extern const Codec png_codec;
extern const Codec jpeg_codec;
extern const Codec tga_codec;
extern const Codec pnm_codec;
extern const Codec pgm_codec;
extern const Codec ppm_codec;
extern const Codec pam_codec;

/// An image for a decoder to fill, if the size that the file claims is within the limits.
Image image_for(std::uint64_t width, std::uint64_t height, Format format,
                const LoadOptions& options);

/// gray, graya, rgb or rgba.
Format file_order(bool color, bool alpha, Sample sample);

/// u8 for 8-bit pictures, and u16 for deeper ones.
Sample unsigned_sample(Format picture);

/// A sample of 0 to `from` as one of 0 to `to`, rounded.
constexpr unsigned rescale(unsigned value, unsigned from, unsigned to) {
  return (value * to + from / 2) / from;
}

bool starts_with(Bytes file, std::string_view signature);

void warn(const LoadOptions& options, std::string_view message);
inline constexpr std::string_view more_frames =
    "the file has more pictures after the first, which were not read";

[[noreturn]] void fail_truncated(std::string_view codec);

void append(std::vector<std::byte>& file, const void* data, std::size_t size);

inline std::uint8_t* row_of(const View& packed, std::int64_t y) {
  return static_cast<std::uint8_t*>(packed.planes[0].data) + y * packed.planes[0].row_stride_bytes;
}

}  // namespace pixfuse::detail::io
