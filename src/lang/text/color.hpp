#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <pixfuse/number.hpp>

namespace pixfuse::detail {

std::vector<std::string_view> color_names();

/// Parses a colour's name, or #rgb, #rgba, #rrggbb or #rrggbbaa. Returns red, green, blue and any
/// alpha as percentages, with one gray level in place of the first three if they are equal. Returns
/// nothing if `word` isn't a colour.
std::optional<std::vector<Number>> read_color(std::string_view word);

}  // namespace pixfuse::detail
