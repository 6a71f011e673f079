#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <pixfuse/number.hpp>

namespace pixfuse::detail {

std::vector<std::string_view> color_names();

/// A colour's name, or #rgb, #rgba, #rrggbb or #rrggbbaa, as percentages. A gray has one for
/// colour.
std::optional<std::vector<Number>> read_color(std::string_view word);

}  // namespace pixfuse::detail
