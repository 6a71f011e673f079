// Netpbm's formats: PBM, PGM and PPM, plain (P1 to P3) and raw (P4 to P6), and PAM (P7).

#include <array>
#include <cstring>
#include <string>

#include "core/fail.hpp"
#include "io/codec.hpp"

namespace pixfuse::detail::io {
namespace {

bool is_space(int c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

bool has_magic(Bytes file, std::string_view digits) {
  return file.size() > 2 && file[0] == 'P' &&
         digits.find(static_cast<char>(file[1])) != std::string_view::npos &&
         (is_space(file[2]) || file[2] == '#');
}

class Reader {
 public:
  explicit Reader(Bytes file) : file_(file), magic_(file[1] - '0') {}

  Image read(const LoadOptions& options) {
    if (magic_ == 7) {
      read_pam_header();
    } else {
      read_pnm_header();
    }
    if (max_value_ < 1 || max_value_ > 65535) {
      fail(ErrorCode::corrupt_file, "the PNM file's largest value is {}; it must be 1 to 65535",
           max_value_);
    }
    if (depth_ < 1 || depth_ > 4) {
      fail(ErrorCode::unsupported_format, "the PAM file has {} channels; 1 to 4 can be read",
           depth_);
    }
    const Sample sample = max_value_ > 255 ? Sample::u16 : Sample::u8;
    const std::uint64_t least_row_bytes =
        magic_ == 4 ? (width_ + 7) / 8 : width_ * depth_ * (magic_ > 4 ? sample_bytes(sample) : 1);
    if (height_ > 0 && (file_.size() - position_) / height_ < least_row_bytes)
      fail_truncated("PNM");

    Image image =
        image_for(width_, height_, file_order(depth_ > 2, depth_ % 2 == 0, sample), options);
    if (magic_ > 4 && max_value_ == 255) {
      std::memcpy(image.data(), &file_[position_], image.size_bytes());
      position_ += image.size_bytes();
    } else if (sample == Sample::u8) {
      read_samples(static_cast<std::uint8_t*>(image.data()), 255);
    } else {
      read_samples(static_cast<std::uint16_t*>(image.data()), 65535);
    }
    while (is_space(peek())) next();
    if (has_magic(file_.subspan(position_), "1234567")) warn(options, more_frames);
    return image;
  }

 private:
  void read_pnm_header() {
    width_ = number();
    height_ = number();
    max_value_ = magic_ == 1 || magic_ == 4 ? 1 : number();
    depth_ = magic_ == 3 || magic_ == 6 ? 3 : 1;
    if (magic_ < 4) return;
    // One space ends the header. Windows programs that write it as text end each line with two.
    const bool has_windows_lines = file_[2] == '\r' && file_[3] == '\n';
    if (peek() == '#') {
      skip_line();
    } else if (next() == '\r' && peek() == '\n' && has_windows_lines) {
      next();
    }
  }

  void read_pam_header() {
    for (std::string key = word(); key != "ENDHDR"; key = word()) {
      if (key == "WIDTH") width_ = number();
      if (key == "HEIGHT") height_ = number();
      if (key == "DEPTH") depth_ = number();
      if (key == "MAXVAL") max_value_ = number();
      if (key == "TUPLTYPE" && word().starts_with("CMYK"))
        fail(ErrorCode::unsupported_format, "a CMYK PAM file can't be read");
      skip_line();
    }
    skip_line();
  }

  template <class T>
  void read_samples(T* out, unsigned full) {
    for (std::uint64_t y = 0; y < height_; ++y) {
      for (std::uint64_t i = 0; i < width_ * depth_; ++i) {
        const std::uint64_t value = sample(i);
        if (value > max_value_) {
          fail(ErrorCode::corrupt_file, "the PNM file has a sample of {}, above its largest, {}",
               value, max_value_);
        }
        *out++ = static_cast<T>(rescale(value, max_value_, full));
      }
    }
  }

  // In PBM, 1 is black.
  std::uint64_t sample(std::uint64_t index_in_row) {
    if (magic_ == 1) return 1 - number(1);
    if (magic_ < 4) return number();
    if (magic_ == 4) {
      if (index_in_row % 8 == 0) next();
      return 1 - (file_[position_ - 1] >> (7 - index_in_row % 8) & 1);
    }
    const unsigned first = next();
    return max_value_ > 255 ? first << 8 | next() : first;
  }

  [[nodiscard]] int peek() const { return position_ < file_.size() ? file_[position_] : -1; }

  std::uint8_t next() {
    if (position_ == file_.size()) fail_truncated("PNM");
    return file_[position_++];
  }

  // A line ends with a line feed, a carriage return or both.
  void skip_line() {
    std::uint8_t c = next();
    while (c != '\n' && (c != '\r' || peek() == '\n')) c = next();
  }

  void skip_space() {
    while (is_space(peek()) || peek() == '#') {
      if (next() == '#') skip_line();
    }
    if (position_ == file_.size()) fail_truncated("PNM");
  }

  std::string word() {
    skip_space();
    std::string text;
    while (!is_space(peek()) && text.size() < 64) text += static_cast<char>(next());
    return text;
  }

  std::uint64_t number(int most_digits = 10) {
    skip_space();
    const auto at_digit = [&] { return peek() >= '0' && peek() <= '9'; };
    if (!at_digit())
      fail(ErrorCode::corrupt_file, "the PNM file has no number at byte {}, where it must",
           position_);
    std::uint64_t value = 0;
    for (int digits = 0; digits < most_digits && at_digit(); ++digits)
      value = 10 * value + (next() - '0');
    if (most_digits > 1 && at_digit())
      fail(ErrorCode::corrupt_file, "the PNM file has too long a number at byte {}", position_);
    return value;
  }

  Bytes file_;
  int magic_;
  std::size_t position_ = 2;
  std::uint64_t width_ = 0;
  std::uint64_t height_ = 0;
  std::uint64_t depth_ = 0;
  std::uint64_t max_value_ = 0;
};

Image decode(Bytes file, const LoadOptions& options) {
  return Reader(file).read(options);
}

int max_value(const View& picture) {
  return picture.format.sample == Sample::u8 ? 255 : 65535;
}

std::vector<std::byte> with_samples(const std::string& header, const View& picture) {
  const std::size_t picture_bytes = picture.planes[0].row_stride_bytes * picture.height;
  std::vector<std::byte> file(header.size() + picture_bytes);
  std::memcpy(file.data(), header.data(), header.size());
  std::byte* const out = &file[header.size()];
  std::memcpy(out, row_of(picture, 0), picture_bytes);
  for (std::size_t i = 0; picture.format.sample == Sample::u16 && i < picture_bytes; i += 2) {
    std::uint16_t sample = 0;
    std::memcpy(&sample, out + i, 2);
    out[i] = static_cast<std::byte>(sample >> 8);
    out[i + 1] = static_cast<std::byte>(sample & 0xff);
  }
  return file;
}

std::vector<std::byte> encode_pnm(const View& picture) {
  return with_samples(fmt::format("P{}\n{} {}\n{}\n", has_color(picture.format) ? 6 : 5,
                                  picture.width, picture.height, max_value(picture)),
                      picture);
}

std::vector<std::byte> encode_pam(const View& picture) {
  return with_samples(
      fmt::format("P7\nWIDTH {}\nHEIGHT {}\nDEPTH {}\nMAXVAL {}\nTUPLTYPE {}{}\nENDHDR\n",
                  picture.width, picture.height, channel_count(picture.format), max_value(picture),
                  has_color(picture.format) ? "RGB" : "GRAYSCALE",
                  has_alpha(picture.format) ? "_ALPHA" : ""),
      picture);
}

constexpr std::array<std::string_view, 4> extensions{".pnm", ".pgm", ".ppm", ".pam"};

}  // namespace

constexpr Codec pnm_codec{
    FileFormat::pnm,
    "pnm",
    std::span(extensions).subspan(0, 1),
    [](Bytes file) { return has_magic(file, "14"); },
    decode,
    [](Format picture) { return file_order(has_color(picture), false, unsigned_sample(picture)); },
    encode_pnm,
};

constexpr Codec pgm_codec{
    FileFormat::pgm,
    "pgm",
    std::span(extensions).subspan(1, 1),
    [](Bytes file) { return has_magic(file, "25"); },
    decode,
    [](Format picture) { return file_order(false, false, unsigned_sample(picture)); },
    encode_pnm,
};

constexpr Codec ppm_codec{
    FileFormat::ppm,
    "ppm",
    std::span(extensions).subspan(2, 1),
    [](Bytes file) { return has_magic(file, "36"); },
    decode,
    [](Format picture) { return file_order(true, false, unsigned_sample(picture)); },
    encode_pnm,
};

constexpr Codec pam_codec{
    FileFormat::pam,
    "pam",
    std::span(extensions).subspan(3, 1),
    [](Bytes file) { return has_magic(file, "7"); },
    decode,
    [](Format picture) {
      return file_order(has_color(picture), has_alpha(picture), unsigned_sample(picture));
    },
    encode_pam,
};

}  // namespace pixfuse::detail::io
