#pragma once

#include <string>

#include "io/reader.hpp"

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
  /// Throws unless the rest of the file is long enough for the header's rows.
  void require_rows_of(std::uint64_t row_bytes) const;

  void finish() override;

  /// The character after the P.
  char kind;

 private:
  [[nodiscard]] int peek() const;
  void skip_space();

  bool has_windows_lines_;
};

}  // namespace pixfuse::detail::io::pnm
