#include "io/pnm/text_reader.hpp"

namespace pixfuse::detail::io::pnm {
namespace {

bool is_space(int c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

bool is_digit(int c) {
  return c >= '0' && c <= '9';
}

}  // namespace

bool has_magic(Bytes start, std::string_view kinds) {
  return start.size() > 2 && start[0] == 'P' &&
         kinds.find(static_cast<char>(start[1])) != std::string_view::npos &&
         (is_space(start[2]) || start[2] == '#');
}

TextReader::TextReader(std::string_view name, Input& file, const LoadOptions& chosen)
    : Reader(name, file, chosen),
      kind(static_cast<char>(bytes_at(1, 1)[0])),
      has_windows_lines_(starts_with(input.window(2, 2), "\r\n")) {
  position = 2;
}

std::string TextReader::word() {
  skip_space();
  std::string text;
  while (!is_space(peek()) && text.size() < 64) text += static_cast<char>(take(1)[0]);
  return text;
}

std::uint64_t TextReader::number(int most_digits) {
  skip_space();
  if (!is_digit(peek())) fail_damaged("it has no number at byte {}, where it must", position);
  std::uint64_t value = 0;
  for (int digits = 0; is_digit(peek()); ++digits) {
    if (digits == most_digits && most_digits == 1) break;
    if (digits == most_digits) fail_damaged("it has too long a number at byte {}", position);
    value = 10 * value + (take(1)[0] - '0');
  }
  return value;
}

// A line ends with a line feed, a carriage return or both.
void TextReader::skip_line() {
  std::uint8_t c = take(1)[0];
  while (c != '\n' && (c != '\r' || peek() == '\n')) c = take(1)[0];
}

// Windows programs that write the header as text end each line with two spaces.
void TextReader::end_header() {
  if (peek() == '#') return skip_line();
  if (take(1)[0] == '\r' && peek() == '\n' && has_windows_lines_) ++position;
}

void TextReader::require_rows_of(std::uint64_t row_bytes) const {
  if ((input.size() - position) / header.height < row_bytes) fail_truncated();
}

void TextReader::finish() {
  while (is_space(peek())) ++position;
  if (has_magic(input.window(position, 3), "1234567Ff")) warn_of_more_pictures();
}

int TextReader::peek() const {
  const Bytes next = input.at_least(position, 1);
  return next.empty() ? -1 : next[0];
}

void TextReader::skip_space() {
  for (int c = peek(); is_space(c) || c == '#'; c = peek()) {
    ++position;
    if (c == '#') skip_line();
  }
  if (peek() < 0) fail_truncated();
}

}  // namespace pixfuse::detail::io::pnm
