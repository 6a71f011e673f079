#include "codec/pnm/text_reader.hpp"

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
    : Reader(name, file, chosen) {}

void TextReader::open_page(std::string_view kinds, const std::function<Raster()>& read_header) {
  const auto open_at = [&](std::uint64_t start) {
    kind = static_cast<char>(bytes_at(start + 1, 1)[0]);
    has_windows_lines_ = starts_with(input.window(start + 2, 2), "\r\n");
    position = start + 2;
    source->blocks.clear();
    return read_header();
  };
  const auto has_room_for = [&](const Raster& raster) {
    return (input.size() - position) / header.height >= raster.row_bytes;
  };

  Raster raster = open_at(0);
  std::int64_t count = 1;
  std::uint64_t chosen = 0;
  while (!raster.is_text && has_room_for(raster)) {
    position += raster.row_bytes * header.height;
    while (is_space(peek())) ++position;
    const std::uint64_t start = position;
    if (!has_magic(input.window(start, 3), kinds)) break;
    if (options.page == count++) chosen = start;
    try {
      raster = open_at(start);
    } catch (const Error&) {
      // What is wrong with a page is reported if that page is chosen.
      break;
    }
  }
  choose_page(count, Pages::pages);
  raster_ = open_at(chosen);
  if (!has_room_for(raster_)) note_truncation();
  is_in_header_ = false;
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

// Windows programs that write the header in text mode end it with CR and LF, which is two
// characters of whitespace.
void TextReader::end_header() {
  if (peek() == '#') return skip_comment();
  if (take(1)[0] == '\r' && peek() == '\n' && has_windows_lines_) ++position;
}

// Pictures whose samples are text can't be counted before they are read, so a second one is found
// only here.
void TextReader::check_end() {
  if (header.page_count > 1) return;
  if (!raster_.is_text) position += raster_.row_bytes * header.height;
  while (is_space(peek())) ++position;
  if (has_magic(input.window(position, 3), "1234567Ff")) {
    choose_page(2, Pages::pages);
  } else {
    note_trailer(position);
  }
}

void TextReader::skip_comment() {
  const std::uint64_t start = position;
  skip_line();
  if (is_in_header_)
    keep_for_replacement(
        0, position - start, [&] { return bytes_at(start, position - start); }, "its comments");
}

int TextReader::peek() const {
  const Bytes next = input.at_least(position, 1);
  return next.empty() ? -1 : next[0];
}

void TextReader::skip_space() {
  for (int c = peek(); is_space(c) || c == '#'; c = peek()) {
    if (c == '#') {
      skip_comment();
    } else {
      ++position;
    }
  }
  if (peek() < 0) fail_truncated();
}

}  // namespace pixfuse::detail::io::pnm
