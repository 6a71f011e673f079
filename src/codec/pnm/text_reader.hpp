#pragma once

#include <optional>
#include <string>

#include "codec/reader.hpp"

namespace pixfuse::detail::io::pnm {

/// Whether a file starts with P, one of these characters, and a space or a comment.
bool has_magic(Bytes start, std::string_view kinds);

/// The part of reading Netpbm's formats that deals in words, numbers and comments.
class TextReader : public Reader {
 public:
  TextReader(std::string_view name, Input& file, const LoadOptions& chosen);

 protected:
  std::string word();
  std::uint64_t number(int most_digits = 10);
  void skip_line();
  /// Skips the one whitespace character between a header and raw samples.
  void end_header();
  /// How a picture's samples lie after its header.
  struct Raster {
    std::uint64_t row_bytes;  ///< If the samples are text, this is a lower bound.
    bool is_text;
  };

  /// Chooses a page. A file may hold several pictures, one after another, each starting with P and
  /// one of `kinds`. This calls `read_header` for each of them, and then again for the one that is
  /// to be read.
  void open_page(std::string_view kinds, const std::function<Raster()>& read_header);

  /// Implements `read_rows` for samples that aren't text.
  void read_raw(const View& strip, std::uint64_t pixel_bits,
                const std::function<void(Bytes row, std::uint8_t* out)>& unpack,
                bool needs_unpacking = true) const {
    read_stored(strip, {position, raster_.row_bytes, pixel_bits, false, needs_unpacking}, unpack);
  }

  bool accept_region(Rect /*part*/) override { return !raster_.is_text; }
  void check_end() override;

  /// The character after the P.
  char kind = 0;

 private:
  [[nodiscard]] int peek() const;
  void skip_space();
  void skip_comment();

  Raster raster_{};  // The raster of the page that is being read.
  bool has_windows_lines_ = false;
  bool is_in_header_ = true;
};

}  // namespace pixfuse::detail::io::pnm
