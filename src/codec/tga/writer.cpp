#include <algorithm>

#include "codec/tga/tga.hpp"

namespace pixfuse::detail::io::tga {
namespace {

class TgaWriter : public Writer {
 public:
  explicit TgaWriter(const Destination& destination)
      : Writer(destination), is_run_length_(to.options.effort.value_or(0) > 0) {
    require_sides_within("TGA", 0xffff);
    Blob header(header_bytes);
    const auto put = [&](unsigned offset, unsigned size, unsigned value) {
      put_number(header, offset, size, ByteOrder::little, value);
    };
    put(2, 1,
        (has_color(to.format) ? true_color : monochrome) | (is_run_length_ ? run_length_bit : 0U));
    put(12, 2, to.width);
    put(14, 2, to.height);
    put(16, 1, 8 * pixel_bytes(to.format));
    put(17, 1, top_first | (has_alpha(to.format) ? 8 : 0));
    for (const NativeBlocks::Block& identifier : original_blocks()) {
      put(0, 1, identifier.data.size());
      append(header, bytes_of(identifier.data));
    }
    to.output.write(bytes_of(header));
    if (!is_run_length_) reserve_rows(row_bytes());
  }

  void write(const View& strip) override {
    if (!is_run_length_) return write_raw(strip);
    write_rows(strip, row_bytes_of(strip) + strip.width,
               [this](const std::uint8_t* row, std::uint8_t* out) { return pack_runs(row, out); });
  }

 private:
  std::size_t pack_runs(const std::uint8_t* row, std::uint8_t* const start) const {
    const std::size_t size = pixel_bytes(to.format);
    const auto run_at = [&](std::size_t x, std::size_t longest) {
      const std::uint8_t* const first = row + x * size;
      const std::uint8_t* const end = first + std::min<std::size_t>(longest, to.width - x) * size;
      return (std::mismatch(first + size, end, first).first - first) / size;
    };
    // A shorter run saves no more than its packet and the next one cost.
    const std::size_t worthwhile = size == 1 ? 3 : 2;
    const std::size_t width = to.width;
    std::uint8_t* out = start;
    for (std::size_t x = 0, count = 0; x < width; x += count) {
      count = run_at(x, longest_run);
      const bool repeats = count >= worthwhile;
      while (!repeats && count < longest_run && x + count < width &&
             run_at(x + count, worthwhile) < worthwhile)
        ++count;
      *out++ = (repeats ? longest_run : 0) + count - 1;
      out = std::copy_n(row + x * size, repeats ? size : count * size, out);
    }
    return out - start;
  }

  bool is_run_length_;
};

}  // namespace

std::unique_ptr<Writer> open_writer(const Destination& destination) {
  return std::make_unique<TgaWriter>(destination);
}

}  // namespace pixfuse::detail::io::tga
