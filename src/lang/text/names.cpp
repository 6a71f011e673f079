#include "lang/text/names.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/suggest.hpp"

namespace pixfuse::detail {

bool is_name_start(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

bool is_name_part(char c) {
  return is_name_start(c) || (c >= '0' && c <= '9');
}

void check_name(const std::string& name, std::string_view subject) {
  if (is_name_start(name[0]) && std::ranges::all_of(name, is_name_part)) return;
  fail(ErrorCode::invalid_pipeline,
       "{} is named '{}'; a name is letters, digits and _, with no digit first", subject,
       printable(name));
}

std::string did_you_mean(std::string_view word, std::span<const std::string_view> names) {
  const std::string_view nearest = nearest_name(word, names);
  return nearest.empty() ? "" : fmt::format(" (did you mean '{}'?)", nearest);
}

}  // namespace pixfuse::detail
