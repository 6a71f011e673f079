#pragma once

#include <span>
#include <string>
#include <string_view>

namespace pixfuse::detail {

/// Letters, digits and underscores, and no digit first.
bool is_name_start(char c);
bool is_name_part(char c);
/// Throws unless a `$name` has such a name. `subject` leads the message.
void check_name(const std::string& name, std::string_view subject);

/// Such as " (did you mean 'gray'?)", or nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> names);

}  // namespace pixfuse::detail
