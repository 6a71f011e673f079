#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "ops/operator.hpp"

namespace pixfuse::detail {

inline constexpr std::size_t max_text_bytes = 65536;

///   pipeline = step { "|" step }
///   step     = name [ "(" [ argument { "," argument } ] ")" ]
///   argument = [ name "=" ] ( number [ "%" ] | "$" name | name )
///
/// An error's message gives the column, and shows the line with a mark under it.
std::vector<Step> parse_steps(std::string_view text);

}  // namespace pixfuse::detail
