#pragma once

#include <span>
#include <string>
#include <string_view>

namespace pixfuse::detail {

/// A name consists of letters, digits and underscores, and doesn't start with a digit.
bool is_name_start(char c);
bool is_name_part(char c);
/// Throws unless `name` is valid after a `$`. The message starts with `subject`.
void check_name(const std::string& name, std::string_view subject);

/// Returns a hint for an error message, such as " (did you mean 'gray'?)", or "" if no name is
/// close to `word`.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> names);

}  // namespace pixfuse::detail
