#include "lang/text/scanner.hpp"

#include <algorithm>

#include "lang/text/names.hpp"

namespace pixfuse::detail {

bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

char Scanner::peek() {
  return at_end() ? '\0' : text[position];
}

bool Scanner::at_end() {
  while (position < text.size() && is_space(text[position])) ++position;
  mark = position;
  return position == text.size();
}

bool Scanner::accept(std::string_view symbol) {
  if (at_end() || !text.substr(position).starts_with(symbol)) return false;
  position += symbol.size();
  return true;
}

std::string_view Scanner::word() {
  peek();
  position = std::min(text.find_first_of(" \t\n\r|(),=[]", position), text.size());
  return text.substr(mark, position - mark);
}

std::string_view Scanner::name() {
  peek();
  while (position < text.size() && is_name_part(text[position])) ++position;
  return text.substr(mark, position - mark);
}

std::string Scanner::quoted() {
  const char quote = peek();
  std::string result;
  do {
    const std::size_t end = text.find(quote, position + 1);
    if (end == std::string_view::npos)
      fail(ErrorCode::invalid_pipeline, "this quote is never closed");
    result.append(position == mark ? 0 : 1, quote)
        .append(text.substr(position + 1, end - position - 1));
    position = end + 1;
  } while (position < text.size() && text[position] == quote);
  return result;
}

void Scanner::expected(std::string_view wanted) {
  std::string_view found = word();
  if (found.empty()) found = text.substr(position, 1);
  fail(ErrorCode::invalid_pipeline, "expected {}, but found {}", wanted,
       found.empty() ? "the end of the text" : fmt::format("'{}'", printable(found)));
}

std::string Scanner::pointer() const {
  constexpr std::size_t context = 50;
  const std::string_view before = text.substr(0, mark);
  const auto line = std::ranges::count(before, '\n') + 1;
  // Echo the line up to the mark with one character for each column, so that the caret lines up.
  // Characters outside ASCII, which only a file's name can hold, are shown as '?'.
  std::string lead;
  for (const char c : before.substr(before.rfind('\n') + 1)) {
    if ((c & 0xc0) != 0x80) lead += is_space(c) ? ' ' : c >= ' ' && c <= '~' ? c : '?';
  }
  const std::size_t column = lead.size();
  lead.erase(0, column - std::min(column, context));
  const std::string_view rest = text.substr(mark, text.find_first_of("\r\n", mark) - mark);
  return fmt::format("\n  {}{}\n  {:>{}} {}column {}", lead, printable(rest), '^', lead.size() + 1,
                     line > 1 ? fmt::format("line {}, ", line) : "", column + 1);
}

}  // namespace pixfuse::detail
