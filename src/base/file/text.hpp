#pragma once

#include <functional>
#include <string_view>

#include "base/file/input.hpp"

namespace pixfuse::detail {

/// Reads a text file, and passes it to `take` in pieces. A file that starts with a byte order mark
/// is converted to UTF-8, without the mark. Any other file's bytes are passed on unchanged, since
/// they may be file names, which needn't be UTF-8.
void read_text(Input& input, const std::function<void(std::string_view)>& take);

}  // namespace pixfuse::detail
