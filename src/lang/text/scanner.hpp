#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "base/fail.hpp"

namespace pixfuse::detail {

bool is_space(char c);

/// A place in a user's text, and the one that an error would point at.
class Scanner {
 public:
  explicit Scanner(std::string_view whole) : text(whole) {}

  /// Skips spaces, and marks what follows. That is 0 at the end.
  char peek();
  bool at_end();
  bool accept(std::string_view symbol);
  /// Everything up to the next space or punctuation, so that an error can quote all of "2.5.1".
  std::string_view word();
  /// Letters, digits and underscores.
  std::string_view name();
  /// Text in single or double quotes, in which the quote is doubled.
  std::string quoted();

  [[noreturn]] void expected(std::string_view wanted);

  /// Calls `read`, and adds the marked line and column to any error's message.
  template <class Read>
  auto pointing_at_errors(const Read& read) {
    try {
      return read();
    } catch (const Error& error) {
      throw Error(error.code(), error.what() + pointer());
    }
  }

  std::string_view text;
  std::size_t position = 0;
  std::size_t mark = 0;

 private:
  [[nodiscard]] std::string pointer() const;
};

}  // namespace pixfuse::detail
