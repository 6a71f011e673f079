#pragma once

#include <span>
#include <string>
#include <string_view>

namespace pixfuse::detail {

/// The candidate that `word` most likely misspells, or an empty view if none is near.
std::string_view nearest_name(std::string_view word, std::span<const std::string_view> candidates);

/// Joins the choices for a message, as in "a, b or c".
std::string list_choices(std::span<const std::string_view> choices);

}  // namespace pixfuse::detail
