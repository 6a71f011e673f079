#include "codec/png/pixels.hpp"

#include <algorithm>
#include <utility>

#include "codec/png/png.hpp"
#include "codec/samples.hpp"

namespace pixfuse::detail::io::png {
namespace {

constexpr unsigned gray_type = 0;
constexpr unsigned indexed_type = palette_bit | color_bit;

}  // namespace

Pixels::Pixels(unsigned depth, unsigned color_type)
    : depth_(depth),
      color_type_(color_type),
      channels_(color_type == indexed_type ? 1
                                           : ((color_type & color_bit) != 0 ? 3 : 1) +
                                                 ((color_type & alpha_bit) != 0 ? 1 : 0)) {
  // As in browsers, an index past the palette is black.
  table_.fill({0, 0, 0, 255});
  if (color_type != gray_type || depth < 1 || depth > 8) return;
  const unsigned largest = (1U << depth) - 1;
  for (unsigned level = 0; level <= largest; ++level)
    table_[level] = {static_cast<std::uint8_t>(rescale(level, largest, 255)), 255};
}

bool Pixels::is_valid() const {
  if (!std::has_single_bit(depth_) || depth_ > 16) return false;
  if (color_type_ == gray_type) return true;
  if (color_type_ == indexed_type) return depth_ <= 8;
  return (color_type_ & ~(color_bit | alpha_bit)) == 0 && depth_ >= 8;
}

bool Pixels::lacks_palette() const {
  return color_type_ == indexed_type && palette_count_ == 0;
}

void Pixels::set_palette(Bytes chunk) {
  if (color_type_ != indexed_type) return;
  palette_count_ = std::min(chunk.size() / 3, table_.size());
  for (std::size_t i = 0; i < palette_count_; ++i) std::copy_n(&chunk[3 * i], 3, table_[i].begin());
}

void Pixels::set_transparency(Bytes chunk) {
  if (color_type_ == indexed_type) {
    for (std::size_t i = 0; i < std::min(chunk.size(), table_.size()); ++i) table_[i][3] = chunk[i];
    has_transparency_ = !chunk.empty();
  } else if ((color_type_ & alpha_bit) == 0 && chunk.size() == 2 * channels_) {
    has_transparency_ = true;
    if (color_type_ == gray_type && depth_ <= 8) table_[chunk[1] & ((1U << depth_) - 1)][1] = 0;
    for (std::size_t i = 0; i < stored_bytes(1); ++i) key_[i] = chunk[depth_ == 16 ? i : 2 * i + 1];
  }
}

bool Pixels::unpack_as_labels() {
  const bool had_transparency = std::exchange(has_transparency_, false);
  if (color_type_ != indexed_type && depth_ >= 8) return had_transparency;
  color_type_ = gray_type;
  for (std::size_t i = 0; i < table_.size(); ++i) table_[i][0] = static_cast<std::uint8_t>(i);
  return true;
}

Format Pixels::format() const {
  return file_order((color_type_ & color_bit) != 0,
                    (color_type_ & alpha_bit) != 0 || has_transparency_,
                    depth_ == 16 ? Sample::u16 : Sample::u8);
}

void Pixels::unpack(const std::uint8_t* stored, std::size_t count, std::uint8_t* out) const {
  if (depth_ >= 8 && color_type_ != indexed_type && !has_transparency_) {
    copy_in_order(stored, out, stored_bytes(count), static_cast<int>(depth_ / 8), ByteOrder::big);
  } else if (channels_ == 1 && depth_ <= 8) {
    look_up(stored, depth_, count, table_, channel_count(format()), out);
  } else {
    unpack_with_key(stored, count, out);
  }
}

std::optional<PaletteCoding> Pixels::palette() const {
  if (color_type_ != indexed_type) return std::nullopt;
  return PaletteCoding{table_, palette_count_};
}

void Pixels::note_indices(const std::uint8_t* stored, std::size_t count,
                          PaletteCoding& palette) const {
  for (std::size_t x = 0; x < count; ++x)
    palette.is_used[depth_ == 8 ? stored[x] : packed_sample(stored, x, depth_)] = true;
}

Blob Pixels::background_of(Bytes chunk) const {
  const bool is_indexed = color_type_ == indexed_type;
  const bool is_color = (color_type_ & color_bit) != 0;
  if (chunk.size() != (is_indexed ? 1 : is_color ? 6 : 2)) return {};
  const unsigned largest = is_indexed ? 255 : (1U << depth_) - 1;
  Blob color;
  for (std::size_t c = 0; c < 3; ++c) {
    const unsigned level =
        is_indexed ? table_[chunk[0]][c] : big_at(chunk, is_color ? 2 * c : 0, 2);
    append_number(color, 2, ByteOrder::big, rescale(std::min(level, largest), largest, 65535));
  }
  return color;
}

void Pixels::unpack_with_key(const std::uint8_t* stored, std::size_t count,
                             std::uint8_t* out) const {
  const std::size_t size = stored_bytes(1);
  const int sample_bytes = static_cast<int>(depth_ / 8);
  for (std::size_t x = 0; x < count; ++x, stored += size) {
    copy_in_order(stored, out, size, sample_bytes, ByteOrder::big);
    out = std::fill_n(out + size, sample_bytes,
                      std::equal(stored, stored + size, key_.begin()) ? 0 : 255);
  }
}

}  // namespace pixfuse::detail::io::png
