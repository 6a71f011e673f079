#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include <pixfuse/ops.hpp>

#include "core/fail.hpp"
#include "io/codec.hpp"
#include "io/orientation.hpp"

namespace pixfuse::detail::io {
namespace {

constexpr std::size_t header_bytes = 18;
constexpr unsigned top_first = 0x20;
constexpr unsigned right_first = 0x10;
constexpr unsigned longest_run = 128;

enum Kind : unsigned { mapped = 1, true_color = 2, monochrome = 3 };

unsigned little_16(const std::uint8_t* bytes) {
  return bytes[0] | bytes[1] << 8;
}

std::size_t whole_bytes(unsigned bits) {
  return (bits + 7) / 8;
}

bool is_color_depth(unsigned bits) {
  return bits == 15 || bits == 16 || bits == 24 || bits == 32;
}

struct Header {
  explicit Header(Bytes file)
      : id_bytes(file[0]),
        map_type(file[1]),
        kind(file[2] & ~8U),
        is_run_length((file[2] & 8) != 0),
        map_first(little_16(&file[3])),
        map_count(map_type == 0 ? 0 : little_16(&file[5])),
        map_bits(file[7]),
        width(little_16(&file[12])),
        height(little_16(&file[14])),
        bits(file[16]),
        descriptor(file[17]) {}

  // TGA has no signature, so a file is taken for one if its header makes sense.
  [[nodiscard]] bool is_plausible() const {
    if (map_type > 1 || width == 0 || height == 0) return false;
    if (kind == true_color) return is_color_depth(bits);
    if (bits != 8 && bits != 16) return false;
    return kind == monochrome || (kind == mapped && map_count > 0 && is_color_depth(map_bits));
  }

  [[nodiscard]] unsigned color_bits() const { return kind == mapped ? map_bits : bits; }
  [[nodiscard]] bool declares_alpha() const { return (descriptor & 15) != 0; }

  [[nodiscard]] Format format() const {
    if (kind == monochrome) return bits == 8 ? gray8 : graya8;
    return color_bits() == 32 || (color_bits() == 16 && declares_alpha()) ? rgba8 : rgb8;
  }

  unsigned id_bytes;
  unsigned map_type;
  unsigned kind;
  bool is_run_length;
  unsigned map_first;
  unsigned map_count;
  unsigned map_bits;
  unsigned width;
  unsigned height;
  unsigned bits;
  unsigned descriptor;
};

class Reader {
 public:
  explicit Reader(Bytes file)
      : header_(file), file_(file), rest_(file), channels_(channel_count(header_.format())) {
    take(header_bytes + header_.id_bytes);
    map_ = take(header_.map_count * whole_bytes(header_.map_bits));
  }

  Image read(const LoadOptions& options) {
    const std::size_t count = std::size_t{header_.width} * header_.height;
    const std::size_t size = whole_bytes(header_.bits);
    if (rest_.size() < (header_.is_run_length ? count / longest_run * (1 + size) : count * size))
      fail_truncated("TGA");
    Image image = image_for(header_.width, header_.height, header_.format(), options);
    auto* out = static_cast<std::uint8_t*>(image.data());
    // Runs may cross rows.
    for (std::size_t left = count; left > 0;) {
      const unsigned packet = header_.is_run_length ? *take(1) : 0;
      const std::size_t pixels =
          header_.is_run_length ? std::min<std::size_t>(packet % longest_run + 1, left) : left;
      const bool repeats = packet >= longest_run;
      const std::uint8_t* in = take(repeats ? size : pixels * size);
      for (std::size_t i = 0; i < pixels; ++i, in += repeats ? 0 : size, out += channels_)
        expand(in, out);
      left -= pixels;
    }

    if (has_alpha(image.format())) image = with_straight_alpha(std::move(image));
    const bool flipped = (header_.descriptor & top_first) == 0;
    const bool mirrored = (header_.descriptor & right_first) != 0;
    return upright(std::move(image), flipped ? (mirrored ? 3 : 4) : (mirrored ? 2 : 1));
  }

 private:
  const std::uint8_t* take(std::size_t size) {
    if (size > rest_.size()) fail_truncated("TGA");
    return std::exchange(rest_, rest_.subspan(size)).data();
  }

  void expand(const std::uint8_t* in, std::uint8_t* out) const {
    if (header_.kind == monochrome) {
      out[0] = in[0];
      if (channels_ == 2) out[1] = in[1];
      return;
    }
    if (header_.kind == mapped) {
      const unsigned index = header_.bits == 8 ? *in : little_16(in);
      if (index - header_.map_first >= header_.map_count) {
        fail(ErrorCode::corrupt_file, "the TGA file uses colour {}, which its colour map lacks",
             index);
      }
      in = map_ + (index - header_.map_first) * whole_bytes(header_.map_bits);
    }
    const bool is_packed = header_.color_bits() <= 16;
    for (int c = 0; c < 3; ++c)
      out[2 - c] = is_packed ? rescale(little_16(in) >> (5 * c) & 31, 31, 255) : in[c];
    if (channels_ == 4) out[3] = is_packed ? (in[1] >> 7) * 255 : in[3];
  }

  // What version 2's extension area says that the spare bits hold.
  [[nodiscard]] std::optional<unsigned> attribute_type() const {
    constexpr std::size_t footer_bytes = 26;
    if (file_.size() < header_bytes + footer_bytes) return std::nullopt;
    const Bytes footer = file_.last(footer_bytes);
    const std::size_t area = little_16(footer.data()) + (std::size_t{little_16(&footer[2])} << 16);
    const std::size_t place = area + 494;
    if (!starts_with(footer.subspan(8), "TRUEVISION-XFILE") || area == 0 || place >= file_.size())
      return std::nullopt;
    return file_[place];
  }

  [[nodiscard]] Image with_straight_alpha(Image image) const {
    constexpr unsigned straight = 3;
    const unsigned type = attribute_type().value_or(header_.declares_alpha() ? straight : 0);
    if (type < straight && is_wholly_transparent(image)) return drop_alpha()(image);
    if (type == straight + 1) {
      View stored = image.view();
      stored.format = premultiplied(stored.format);
      copy().run(stored, image);
    }
    return image;
  }

  // Writers that declare no alpha bits put either real alpha or zeros in the spare byte.
  [[nodiscard]] bool is_wholly_transparent(const Image& image) const {
    const Bytes samples(static_cast<const std::uint8_t*>(image.data()), image.size_bytes());
    for (std::size_t i = channels_ - 1; i < samples.size(); i += channels_) {
      if (samples[i] != 0) return false;
    }
    return true;
  }

  Header header_;
  Bytes file_;
  Bytes rest_;
  std::size_t channels_;
  const std::uint8_t* map_;
};

std::vector<std::byte> encode(const View& picture) {
  constexpr int longest_side = 65535;
  if (picture.width > longest_side || picture.height > longest_side) {
    fail(ErrorCode::limit_exceeded, "the picture is {}x{}; a TGA's sides are at most {}",
         picture.width, picture.height, longest_side);
  }
  std::array<std::uint8_t, header_bytes> header{};
  header[2] = has_color(picture.format) ? true_color : monochrome;
  header[12] = picture.width & 0xff;
  header[13] = picture.width >> 8;
  header[14] = picture.height & 0xff;
  header[15] = picture.height >> 8;
  header[16] = 8 * pixel_bytes(picture.format);
  header[17] = top_first | (has_alpha(picture.format) ? 8 : 0);
  const std::size_t picture_bytes = picture.planes[0].row_stride_bytes * picture.height;
  std::vector<std::byte> file(header_bytes + picture_bytes);
  std::memcpy(file.data(), header.data(), header_bytes);
  std::memcpy(&file[header_bytes], row_of(picture, 0), picture_bytes);
  return file;
}

constexpr std::array<std::string_view, 1> extensions{".tga"};

}  // namespace

constexpr Codec tga_codec{
    FileFormat::tga,
    "tga",
    extensions,
    [](Bytes file) { return file.size() >= header_bytes && Header(file).is_plausible(); },
    [](Bytes file, const LoadOptions& options) { return Reader(file).read(options); },
    // Few programs read gray with alpha.
    [](Format picture) { return has_alpha(picture)   ? bgra8
                                : has_color(picture) ? bgr8
                                                     : gray8; },
    encode,
};

}  // namespace pixfuse::detail::io
