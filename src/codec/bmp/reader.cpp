#include <algorithm>
#include <cstdlib>
#include <vector>

#include "codec/bmp/bmp.hpp"
#include "codec/codec.hpp"
#include "codec/metadata/resolution.hpp"
#include "codec/samples.hpp"
#include "codec/spare_alpha.hpp"

namespace pixfuse::detail::io {
namespace bmp {
namespace {

class BmpReader : public Reader {
 public:
  BmpReader(Input& file, const LoadOptions& chosen)
      : Reader("BMP", file, chosen), info_bytes_(little_at(bytes_at(at::info, 4), 0, 4)) {
    read_header();
    const std::uint64_t palette_end = bits_ <= 8 ? read_palette() : header_.size();
    // Some writers leave the offset out.
    position = field(at::pixel_offset) < header_.size() ? palette_end : field(at::pixel_offset);
    if (is_run_length()) {
      if (is_bottom_up_) header.orientation = 4;
      require_bytes_for(std::uint64_t{1} * header.width * header.height, 1 << 10);
    } else {
      // Some writers leave out the last row's padding, and count the file's size without it.
      const std::uint64_t last_row = field(at::file_bytes) <= input.size() ? row_bytes() : stride();
      if (position + stride() * (header.height - 1) + last_row > input.size()) note_truncation();
    }
    if (bits_ == 24) header.format = bgr8;
    if (bits_ == 16 || bits_ == 32) read_masks();
    tolerate([&] { read_metadata(); });
    note_losses();
  }

 private:
  void note_losses() const {
    bool is_ramp = bits_ == 8 && header.format == gray8;
    for (std::size_t index = 0; index < palette_count_ && is_ramp; ++index)
      is_ramp = palette_[index][0] == index;
    // A palette of only black and white is no loss, since any format can hold those.
    const bool is_bilevel = bits_ == 1 && header.format == gray8 &&
                            (palette_[0][0] ^ palette_[1][0]) == 255 && palette_[0][0] % 255 == 0;
    if (bits_ <= 8 && !is_ramp && !is_bilevel) note_loss("its palette");
    if (header.format.sample != Sample::u8) note_loss("its samples' bits past 8");
    constexpr std::uint32_t linked_profile = 0x4c494e4b;
    const std::uint32_t space = field(at::color_space);
    // A colour space of 0 means that the chromaticities after it describe the colours.
    if (space == linked_profile || (space == 0 && field(at::color_space + 4) != 0))
      note_metadata_loss("its colour space");
    if (field(at::file_bytes) > position)
      note_trailer(std::max<std::uint64_t>(field(at::file_bytes), end_of_parts()));
  }

  // Writers leave the profile and the rows' padding out of the file's stated size.
  [[nodiscard]] std::uint64_t end_of_parts() const {
    const std::uint64_t profile_end =
        std::uint64_t{at::info} + field(at::profile_offset) + field(at::profile_bytes);
    return std::max(profile_end, is_run_length() ? 0 : position + stride() * header.height);
  }

  [[nodiscard]] bool has_independent_rows() const override { return !is_run_length(); }

  // Reads a field of the header. Returns 0 if this version of the header lacks it.
  [[nodiscard]] std::uint32_t field(unsigned offset, unsigned size = 4) const {
    return little_at(bytes_of(header_), offset, size);
  }
  [[nodiscard]] bool is_run_length() const {
    return compression_ == runs_8 || compression_ == runs_4;
  }
  [[nodiscard]] bool has_masks() const {
    return compression_ == bit_fields || compression_ == bit_fields_with_alpha;
  }
  [[nodiscard]] std::uint64_t row_bytes() const {
    return (std::uint64_t{bits_} * header.width + 7) / 8;
  }
  [[nodiscard]] std::uint64_t stride() const { return padded_row_bytes(header.width, bits_); }

  void read_header() {
    if (info_bytes_ < os2_v1 || info_bytes_ > v5)
      fail_damaged("its header claims {} bytes", info_bytes_);
    header_ = blob_of(bytes_at(0, at::info + info_bytes_));
    const bool is_oldest = info_bytes_ == os2_v1;
    const auto width = static_cast<std::int32_t>(field(at::width, is_oldest ? 2 : 4));
    const std::int64_t height =
        static_cast<std::int32_t>(is_oldest ? field(20, 2) : field(at::height));
    if (width < 0) fail_damaged("it claims a width of {}", width);
    set_size(width, std::abs(height));
    is_bottom_up_ = height > 0;
    bits_ = field(is_oldest ? 24 : at::bits, 2);
    compression_ = field(at::compression);

    // In OS/2's header, the compression number that Windows uses for bit fields means a fax coding.
    if ((compression_ != none && !is_run_length() && !has_masks()) ||
        (info_bytes_ == os2_v2 && has_masks()))
      fail_unsupported("it has compression {}", compression_);
    if (bits_ == 64) fail_unsupported("it has 64 bits a pixel");
    const bool is_valid = is_run_length() ? bits_ == (compression_ == runs_8 ? 8 : 4)
                          : has_masks()
                              ? bits_ == 16 || bits_ == 24 || bits_ == 32
                              : bits_ == 24 || (std::has_single_bit(bits_) && bits_ <= 32);
    if (!is_valid)
      fail_damaged("it claims {} bits a pixel with compression {}", bits_, compression_);
    if (has_masks()) {
      const std::size_t masks_end = at::masks + (compression_ == bit_fields ? 12 : 16);
      header_ = blob_of(bytes_at(0, std::max(header_.size(), masks_end)));
    }
  }

  // Reads the palette, and returns the offset of its end.
  std::uint64_t read_palette() {
    const std::size_t entry_bytes = info_bytes_ == os2_v1 ? 3 : 4;
    std::size_t count = std::size_t{1} << bits_;
    if (field(at::colors) != 0) count = std::min<std::size_t>(count, field(at::colors));
    if (field(at::pixel_offset) >= header_.size())
      count = std::min(count, (field(at::pixel_offset) - header_.size()) / entry_bytes);
    if (count == 0) fail_damaged("it has no palette");
    palette_count_ = count;
    const Bytes entries = bytes_at(header_.size(), count * entry_bytes);
    for (std::size_t i = 0; i < count; ++i)
      std::reverse_copy(&entries[i * entry_bytes], &entries[i * entry_bytes] + 3,
                        palette_[i].begin());
    for (std::size_t i = 0; i < palette_.size() && options.labels; ++i)
      palette_[i].fill(static_cast<std::uint8_t>(i));
    if (options.labels) note_loss("the colours of its labels");
    const bool is_gray =
        std::ranges::all_of(palette_, [](const auto& c) { return c[0] == c[1] && c[1] == c[2]; });
    header.format = is_gray ? gray8 : rgb8;
    return header_.size() + entries.size();
  }

  void read_masks() {
    masks_ = bits_ == 16 ? Masks{0x7c00, 0x3e0, 0x1f, 0} : byte_masks;
    for (unsigned c = 0; has_masks() && c < 3; ++c) masks_[c] = field(at::masks + 4 * c);
    const std::uint32_t color = masks_[0] | masks_[1] | masks_[2];
    if (color == 0) fail_damaged("its bit fields are empty");
    const std::uint32_t spare = ~color & (bits_ == 16 ? 0xffff : 0xffffffff);
    // The masks are valid only with bit fields, and only the later headers have room for alpha's.
    const bool names_alpha = has_masks() && header_.size() >= at::masks + 16;
    const std::uint32_t declared = names_alpha ? field(at::masks + 12) : 0;
    masks_[3] = declared != 0 ? declared : spare;
    const bool alpha = masks_[3] != 0 && keeps_alpha(options.alpha, declared != 0, [&] {
                         return !names_alpha && spare == byte_masks[3] && is_spare_byte_ever_set();
                       });
    is_whole_bytes_ = bits_ == 32 && std::equal(masks_.begin(), masks_.begin() + (alpha ? 4 : 3),
                                                byte_masks.begin());
    if (!alpha) masks_[3] = 0;
    const bool is_deep =
        std::ranges::any_of(masks_, [](std::uint32_t mask) { return std::popcount(mask) > 8; });
    header.format = is_whole_bytes_ ? (alpha ? bgra8 : bgrx8)
                                    : file_order(true, alpha, is_deep ? Sample::u16 : Sample::u8);
  }

  [[nodiscard]] bool is_spare_byte_ever_set() const {
    for (std::int32_t y = 0; y < header.height; ++y) {
      if (has_last_byte_set(input.window(position + y * stride(), row_bytes()), 4)) return true;
    }
    return false;
  }

  void read_metadata() {
    header.metadata.resolution =
        resolution_from(static_cast<std::int32_t>(field(at::resolution)),
                        static_cast<std::int32_t>(field(at::resolution + 4)), Unit::metre);
    if (field(at::color_space) != embedded_profile) return;
    const std::uint64_t offset = at::info + std::uint64_t{field(at::profile_offset)};
    if (offset + field(at::profile_bytes) > input.size()) fail_truncated();
    count_metadata(field(at::profile_bytes));
    header.metadata.icc_profile = blob_of(bytes_at(offset, field(at::profile_bytes)));
  }

  bool accept_region(Rect /*part*/) override { return !is_run_length(); }

  void read_rows(const View& strip) override {
    const int size = pixel_bytes(header.format);
    if (is_run_length()) {
      for (std::int32_t y = 0; y < strip.height; ++y)
        look_up(expand_runs(), 8, header.width, palette_, size, row_of(strip, y));
      return;
    }
    read_stored(strip, {position, stride(), bits_, is_bottom_up_},
                [&](Bytes stored, std::uint8_t* out) {
                  if (bits_ <= 8) {
                    look_up(stored.data(), bits_, strip.width, palette_, size, out);
                  } else if (bits_ == 24 || is_whole_bytes_) {
                    std::memcpy(out, stored.data(), stored.size());
                  } else if (header.format.sample == Sample::u8) {
                    unpack_fields(stored, out, 255);
                  } else {
                    unpack_fields(stored, reinterpret_cast<std::uint16_t*>(out), 65535);
                  }
                });
  }

  template <class T>
  void unpack_fields(Bytes stored, T* out, unsigned full) const {
    for (std::size_t i = 0; i < stored.size(); i += bits_ / 8) {
      const std::uint32_t pixel = little_at(stored, i, bits_ / 8);
      for (int c = 0; c < channel_count(header.format); ++c) {
        const int shift = std::countr_zero(masks_[c]);
        *out++ =
            masks_[c] == 0 ? 0 : rescale((pixel & masks_[c]) >> shift, masks_[c] >> shift, full);
      }
    }
  }

  // Decodes the next run-length row into one index for each pixel. Pixels that the file skips are
  // 0.
  const std::uint8_t* expand_runs() {
    indices_.assign(header.width, 0);
    if (rows_to_skip_ > 0) {
      --rows_to_skip_;
      return indices_.data();
    }
    std::uint64_t x = std::exchange(first_column_, 0);
    const auto put = [&](const std::uint8_t* packed, unsigned count, unsigned period) {
      for (unsigned i = 0; i < count && x + i < indices_.size(); ++i)
        indices_[x + i] = packed_sample(packed, i % period, bits_);
      x += count;
    };
    enum Escape { end_of_row, end_of_picture, jump };
    while (true) {
      const Bytes pair = take(2);
      const unsigned code = pair[1];
      if (pair[0] > 0) {
        put(&pair[1], pair[0], 8 / bits_);
      } else if (code > jump) {
        put(take((code * bits_ + 15) / 16 * 2).data(), code, code);
      } else if (code == jump) {
        const Bytes distance = take(2);
        x += distance[0];
        if (distance[1] == 0) continue;
        first_column_ = x;
        rows_to_skip_ = distance[1] - 1;
        return indices_.data();
      } else {
        if (code == end_of_picture) rows_to_skip_ = header.height;
        return indices_.data();
      }
    }
  }

  std::uint32_t info_bytes_;
  Blob header_;
  bool is_bottom_up_ = true;
  unsigned bits_ = 0;
  std::uint32_t compression_ = none;
  Palette palette_{};
  std::size_t palette_count_ = 0;
  Masks masks_{};
  bool is_whole_bytes_ = false;

  std::vector<std::uint8_t> indices_;
  std::int32_t rows_to_skip_ = 0;
  std::uint64_t first_column_ = 0;
};

}  // namespace
}  // namespace bmp

constexpr Codec bmp_codec{
    .format = FileFormat::bmp,
    .name = "bmp",
    .extensions = {".bmp"},
    // Text can start with these letters too.
    .recognises =
        [](Bytes start) {
          return starts_with(start, "BM") && little_at(start, bmp::at::info, 4) < 256;
        },
    .open_reader = open_as<bmp::BmpReader>,
    .stored_format = blue_first_bytes,
    .open_writer = bmp::open_writer,
    .writes_bottom_up = true,
};

}  // namespace pixfuse::detail::io
