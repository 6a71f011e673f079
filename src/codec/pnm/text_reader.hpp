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
  /// Passes the one space between a header and raw samples.
  void end_header();
  /// How a picture's samples lie after its header.
  struct Raster {
    std::uint64_t row_bytes;  ///< The least, if they are text.
    bool is_text;
  };

  /// A file may hold several pictures, one after another, whose magic has one of `kinds`. This
  /// calls `read_header` for each, and last for the one that is to be read.
  void open_page(std::string_view kinds, const std::function<Raster()>& read_header);

  void check_end() override;

  /// The character after the P.
  char kind = 0;

 private:
  [[nodiscard]] int peek() const;
  void skip_space();
  void skip_comment();

  bool has_windows_lines_ = false;
  bool is_in_header_ = true;
};

}  // namespace pixfuse::detail::io::pnm
