#include <algorithm>
#include <optional>
#include <vector>

#include "codec/codec.hpp"
#include "codec/samples.hpp"
#include "codec/spare_alpha.hpp"
#include "codec/tga/tga.hpp"

namespace pixfuse::detail::io {
namespace tga {
namespace {

std::size_t whole_bytes(unsigned bits) {
  return (bits + 7) / 8;
}

bool is_color_depth(unsigned bits) {
  return bits == 15 || bits == 16 || bits == 24 || bits == 32;
}

struct Fields {
  explicit Fields(Bytes file)
      : id_bytes(file[0]),
        map_type(file[1]),
        kind(file[2] & ~run_length_bit),
        is_run_length((file[2] & run_length_bit) != 0),
        map_first(little_at(file, 3, 2)),
        map_count(map_type == 0 ? 0 : little_at(file, 5, 2)),
        map_bits(file[7]),
        width(little_at(file, 12, 2)),
        height(little_at(file, 14, 2)),
        bits(file[16]),
        descriptor(file[17]) {}

  // TGA has no signature, so a file is taken for one if its header makes sense.
  [[nodiscard]] bool is_plausible() const {
    if (map_type > 1 || width == 0 || height == 0) return false;
    if (kind == true_color) return is_color_depth(bits);
    if (kind == monochrome) return bits == 1 || bits == 8 || bits == 16;
    return kind == mapped && (bits == 8 || bits == 16) && map_count > 0 && is_color_depth(map_bits);
  }

  [[nodiscard]] bool is_bottom_up() const { return (descriptor & top_first) == 0; }
  [[nodiscard]] unsigned color_bits() const { return kind == mapped ? map_bits : bits; }
  /// The bits that a pixel takes in the file. One of 15 takes 16.
  [[nodiscard]] unsigned stored_bits() const { return bits == 15 ? 16 : bits; }
  [[nodiscard]] std::size_t row_bytes() const { return whole_bytes(width * stored_bits()); }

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

class TgaReader : public Reader {
 public:
  TgaReader(Input& file, const LoadOptions& chosen)
      : Reader("TGA", file, chosen), fields_(bytes_at(0, header_bytes)) {
    set_size(fields_.width, fields_.height);
    const bool is_flipped = fields_.is_bottom_up() && fields_.is_run_length;
    const bool is_mirrored = (fields_.descriptor & right_first) != 0;
    header.orientation = is_flipped ? (is_mirrored ? 3 : 4) : (is_mirrored ? 2 : 1);

    position = header_bytes + fields_.id_bytes;
    const Bytes map = take(fields_.map_count * whole_bytes(fields_.map_bits));
    map_.assign(map.begin(), map.end());
    const std::uint64_t size = std::uint64_t{fields_.row_bytes()} * fields_.height;
    if (input.size() - position < size / (fields_.is_run_length ? longest_run : 1))
      note_truncation();
    if (fields_.is_run_length) source->coding.effort = 1;
    choose_format();
    if (options.labels && fields_.bits == 1) note_loss("the colours of its labels");
    note_losses();
  }

 private:
  // The packet that is being expanded, which may continue into the next row.
  struct Run {
    std::size_t bytes_left = 0;
    std::optional<std::array<std::uint8_t, 4>> repeated = {};
  };

  [[nodiscard]] bool gives_indices() const { return options.labels && fields_.kind == mapped; }

  void choose_format() {
    if (gives_indices()) {
      header.format = fields_.bits == 8 ? gray8 : gray16;
      return;
    }
    const bool is_gray = fields_.kind == monochrome;
    const unsigned bits = fields_.color_bits();
    const Format opaque = is_gray ? gray8 : bits == 32 ? bgrx8 : bgr8;
    header.format = opaque;
    if (bits != 16 && bits != 32) return;

    // The values of the attribute type in version 2's extension area.
    constexpr unsigned straight = 3;
    constexpr unsigned multiplied = 4;
    const bool has_alpha_bits = (fields_.descriptor & alpha_bits) != 0;
    const unsigned type = attribute_type().value_or(has_alpha_bits ? straight : 0);
    // A lone spare bit is often set at random.
    const bool may_be_alpha = is_gray || bits == 32 || has_alpha_bits;
    header.format = is_gray ? graya8 : bgra8;
    if (!keeps_alpha(options.alpha, may_be_alpha && type >= straight,
                     [&] { return may_be_alpha && is_alpha_ever_set(); })) {
      header.format = opaque;
    } else if (type == multiplied) {
      header.format = premultiplied(header.format);
    }
  }

  // Version 2's footer, which has the offsets of the extension area and the developer's area. Empty
  // if there is none.
  [[nodiscard]] Bytes footer() const {
    constexpr std::size_t footer_bytes = 26;
    if (input.size() < header_bytes + footer_bytes) return {};
    const Bytes last = bytes_at(input.size() - footer_bytes, footer_bytes);
    return starts_with(last.subspan(8), "TRUEVISION-XFILE") ? last : Bytes();
  }

  [[nodiscard]] Bytes extension_area() const {
    constexpr std::size_t area_bytes = 495;
    const std::uint64_t offset = little_at(footer(), 0, 4);
    return offset == 0 || offset + area_bytes > input.size() ? Bytes()
                                                             : bytes_at(offset, area_bytes);
  }

  [[nodiscard]] std::optional<unsigned> attribute_type() const {
    const Bytes area = extension_area();
    return area.empty() ? std::nullopt : std::optional<unsigned>(area.back());
  }

  void note_losses() {
    if (fields_.kind == mapped) note_loss("its colour map");
    if (header.format.alpha == Alpha::premultiplied) note_loss("its premultiplied colours");
    if (fields_.id_bytes > 0)
      keep_for_replacement(
          0, fields_.id_bytes, [&] { return bytes_at(header_bytes, fields_.id_bytes); },
          "its identifier");
    if (little_at(footer(), 4, 4) != 0) note_metadata_loss("its developer's area");
    // Bytes 2 to 367 hold the author and the comments, 379 to 420 the job's name, and 482 the
    // offset of a colour table.
    const Bytes area = extension_area();
    const auto has_text = [&](std::size_t begin, std::size_t end) {
      return std::ranges::any_of(area.subspan(begin, end - begin), [](int c) { return c > ' '; });
    };
    if (!area.empty() && (has_text(2, 367) || has_text(379, 420) || little_at(area, 482, 4) != 0))
      note_metadata_loss("the author, comments or colour table in its extension area");
  }

  void check_end() override {
    if (footer().empty())
      note_trailer(position + (fields_.is_run_length
                                   ? 0
                                   : std::uint64_t{fields_.row_bytes()} * fields_.height));
  }

  [[nodiscard]] bool has_independent_rows() const override { return !fields_.is_run_length; }

  bool is_alpha_ever_set() {
    const std::uint64_t start = position;
    const std::size_t size = pixel_bytes(header.format);
    std::vector<std::uint8_t> row(size * header.width);
    bool is_set = false;
    tolerate([&] {
      for (std::int32_t y = 0; y < header.height && !is_set; ++y) {
        unpack_row(fields_.is_run_length ? expand_runs() : take(fields_.row_bytes()), row.data());
        is_set = has_last_byte_set(row, size);
      }
    });
    position = start;
    run_ = {};
    return is_set;
  }

  bool accept_region(Rect /*part*/) override { return !fields_.is_run_length; }

  void read_rows(const View& strip) override {
    if (fields_.is_run_length) {
      for (std::int32_t y = 0; y < strip.height; ++y) unpack_row(expand_runs(), row_of(strip, y));
      return;
    }
    read_stored(strip,
                {position, fields_.row_bytes(), fields_.stored_bits(), fields_.is_bottom_up()},
                [this](Bytes stored, std::uint8_t* out) { unpack_row(stored, out); });
  }

  void unpack_row(Bytes stored, std::uint8_t* out) const {
    const std::size_t size = pixel_bytes(header.format);
    const unsigned width = region().columns.length();
    if ((fields_.kind != mapped || gives_indices()) && fields_.bits == 8 * size) {
      std::memcpy(out, stored.data(), stored.size());
    } else if (fields_.kind == monochrome) {
      for (unsigned x = 0; x < width; ++x)
        out[x] = fields_.bits == 1 ? (options.labels ? 1 : 255) * packed_sample(stored.data(), x, 1)
                                   : stored[2 * x];
    } else {
      for (unsigned x = 0; x < width; ++x)
        unpack(&stored[x * whole_bytes(fields_.bits)], out + x * size, size);
    }
  }

  Bytes expand_runs() {
    const std::size_t size = whole_bytes(fields_.bits);
    row_.resize(fields_.row_bytes());
    for (std::size_t at = 0; at < row_.size();) {
      if (run_.bytes_left == 0) {
        const unsigned packet = take(1)[0];
        run_.bytes_left = (packet % longest_run + 1) * size;
        run_.repeated.reset();
        if (packet >= longest_run)
          std::memcpy(run_.repeated.emplace().data(), take(size).data(), size);
      }
      const std::size_t count = std::min(run_.bytes_left, row_.size() - at);
      if (run_.repeated) {
        std::copy_n(run_.repeated->begin(), size, &row_[at]);
        for (std::size_t i = at + size; i < at + count; ++i) row_[i] = row_[i - size];
      } else {
        std::memcpy(&row_[at], take(count).data(), count);
      }
      run_.bytes_left -= count;
      at += count;
    }
    return row_;
  }

  void unpack(const std::uint8_t* in, std::uint8_t* out, std::size_t size) const {
    if (fields_.kind == mapped) {
      const unsigned index = fields_.bits == 8 ? *in : unaligned<std::uint16_t>(in);
      if (index - fields_.map_first >= fields_.map_count)
        fail_damaged("it uses colour {}, which its colour map lacks", index);
      in = &map_[(index - fields_.map_first) * whole_bytes(fields_.map_bits)];
    }
    const bool is_packed = fields_.color_bits() <= 16;
    for (int c = 0; c < 3; ++c)
      out[c] = is_packed ? rescale(unaligned<std::uint16_t>(in) >> (5 * c) & 31, 31, 255) : in[c];
    if (size == 4) out[3] = is_packed ? (in[1] >> 7) * 255 : in[3];
  }

  Fields fields_;
  Run run_;
  std::vector<std::uint8_t> map_;
  std::vector<std::uint8_t> row_;
};

}  // namespace
}  // namespace tga

constexpr Codec tga_codec{
    .format = FileFormat::tga,
    .name = "tga",
    .extensions = {".tga"},
    .recognises =
        [](Bytes start) {
          return start.size() >= tga::header_bytes && tga::Fields(start).is_plausible();
        },
    .open_reader = open_as<tga::TgaReader>,
    // Few programs read gray with alpha.
    .stored_format = blue_first_bytes,
    .open_writer = tga::open_writer,
};

}  // namespace pixfuse::detail::io
