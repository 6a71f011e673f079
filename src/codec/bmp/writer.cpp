#include <algorithm>

#include "base/fail.hpp"
#include "codec/bmp/bmp.hpp"
#include "codec/metadata/resolution.hpp"

namespace pixfuse::detail::io::bmp {
namespace {

class BmpWriter : public Writer {
 public:
  explicit BmpWriter(const Destination& destination)
      : Writer(destination), stride_(padded_row_bytes(to.width, 8 * pixel_bytes(to.format))) {
    // Even a gray BMP is a palette of colours.
    if (has_color(to.format)) profile_ = bytes_of(to.metadata.icc_profile);
    // The oldest header that will do is the one that most programs read.
    const unsigned info_bytes = has_alpha(to.format) || !profile_.empty() ? v5 : v3;
    Blob header = blob_of(bytes_of("BM"));
    header.resize(at::info + info_bytes);
    const unsigned colors = has_color(to.format) ? 0 : 256;
    for (unsigned level = 0; level < colors; ++level)
      append_number(header, 4, ByteOrder::little, level * 0x010101);
    const std::uint64_t pixels_end = header.size() + stride_ * to.height;
    if (pixels_end + profile_.size() > UINT32_MAX)
      fail(ErrorCode::limit_exceeded, "the picture needs {} bytes; a BMP holds at most {}",
           pixels_end, UINT32_MAX);

    const auto put = [&](unsigned offset, std::uint64_t value, unsigned size = 4) {
      if (offset < at::info + info_bytes)
        put_number(header, offset, size, ByteOrder::little, value);
    };
    put(at::file_bytes, pixels_end + profile_.size());
    put(at::pixel_offset, header.size());
    put(at::info, info_bytes);
    put(at::width, to.width);
    put(at::height, to.height);
    put(at::planes, 1, 2);
    put(at::bits, 8 * pixel_bytes(to.format), 2);
    put(at::compression, has_alpha(to.format) ? bit_fields : none);
    put(at::pixel_bytes, stride_ * to.height);
    if (to.metadata.resolution) {
      const auto [x, y] = whole_resolution(*to.metadata.resolution, Unit::metre, INT32_MAX);
      put(at::resolution, x);
      put(at::resolution + 4, y);
    }
    put(at::colors, colors);
    for (unsigned c = 0; c < 4 && has_alpha(to.format); ++c) put(at::masks + 4 * c, byte_masks[c]);
    put(at::color_space, profile_.empty() ? srgb : embedded_profile);
    constexpr unsigned perceptual = 4;
    put(at::intent, perceptual);
    put(at::profile_offset, profile_.empty() ? 0 : pixels_end - at::info);
    put(at::profile_bytes, profile_.size());
    to.output.write(bytes_of(header));
    reserve_rows(stride_);
  }

  void write(const View& strip) override {
    write_rows(strip, stride_, [&](const std::uint8_t* row, std::uint8_t* out) {
      std::fill(std::copy_n(row, row_bytes_of(strip), out), out + stride_, 0);
      return stride_;
    });
  }

  void finish() override { to.output.write(profile_); }

 private:
  std::uint64_t stride_;
  Bytes profile_;
};

}  // namespace

std::unique_ptr<Writer> open_writer(const Destination& destination) {
  return std::make_unique<BmpWriter>(destination);
}

}  // namespace pixfuse::detail::io::bmp
