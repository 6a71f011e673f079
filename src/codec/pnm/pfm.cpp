// PFM: floats, last row first. The sign of the header's third number is the byte order.

#include <charconv>
#include <cmath>

#include "codec/codec.hpp"
#include "codec/pnm/text_reader.hpp"
#include "codec/samples.hpp"

namespace pixfuse::detail::io {
namespace pnm {
namespace {

class PfmReader : public TextReader {
 public:
  PfmReader(Input& file, const LoadOptions& chosen) : TextReader("PFM", file, chosen) {
    open_page("Ff", [&] { return read_header(); });
    if (!source->blocks.empty()) note_metadata_loss("its comments");
  }

 private:
  Raster read_header() {
    const std::uint64_t width = number();
    set_size(width, number());
    const std::string text = word();
    double scale = 0;
    std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), text.data() + text.size(),
                    scale);
    if (scale == 0 || !std::isfinite(scale)) fail_damaged("its scale is '{}'", printable(text));
    end_header();
    order_ = scale < 0 ? ByteOrder::little : ByteOrder::big;
    header.format = kind == 'F' ? rgb32f : gray32f;
    header.orientation = 4;
    if (std::abs(scale) != 1) note_loss(fmt::format("its scale, {}", std::abs(scale)));
    return {width * pixel_bytes(header.format), false};
  }

  void read_rows(const View& strip) override {
    read_raw(strip, 8 * pixel_bytes(header.format), [&](Bytes raw, std::uint8_t* out) {
      copy_in_order(raw.data(), out, raw.size(), sizeof(float), order_);
    });
  }

  ByteOrder order_ = ByteOrder::little;
};

class PfmWriter : public Writer {
 public:
  explicit PfmWriter(const Destination& destination) : Writer(destination) {
    to.output.write(bytes_of(
        fmt::format("P{}\n{} {}\n-1.0\n", has_color(to.format) ? 'F' : 'f', to.width, to.height)));
    reserve_rows(row_bytes());
  }

  void write(const View& strip) override { write_raw(strip); }
};

}  // namespace
}  // namespace pnm

constexpr Codec pfm_codec{
    .format = FileFormat::pfm,
    .name = "pfm",
    .extensions = {".pfm"},
    .recognises = [](Bytes start) { return pnm::has_magic(start, "Ff"); },
    .open_reader = open_as<pnm::PfmReader>,
    .stored_format = [](Format picture) { return has_color(picture) ? rgb32f : gray32f; },
    .open_writer = open_as<pnm::PfmWriter>,
    .writes_bottom_up = true,
};

}  // namespace pixfuse::detail::io
