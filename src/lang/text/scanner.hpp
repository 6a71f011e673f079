#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "base/fail.hpp"

namespace pixfuse::detail {

bool is_space(char c);

/// Reads tokens from the text of a pipeline or an expression. `position` is the next character to
/// read, and `mark` is the place that an error would point at, usually the latest token's start.
class Scanner {
 public:
  explicit Scanner(std::string_view whole) : text(whole) {}

  /// Skips spaces, marks the next character, and returns it without consuming it. Returns 0 at the
  /// end of the text.
  char peek();
  bool at_end();
  /// Consumes `symbol` if it comes next, and returns whether it did.
  bool accept(std::string_view symbol);
  /// Reads up to the next space or punctuation, so that an error can quote all of "2.5.1".
  std::string_view word();
  /// Reads a run of letters, digits and underscores.
  std::string_view name();
  /// Reads text in single or double quotes. Inside it, a doubled quote stands for one.
  std::string quoted();

  /// Throws an error that says what was wanted, and quotes what comes next instead.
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
