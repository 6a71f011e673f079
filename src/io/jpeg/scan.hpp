#pragma once

#include <optional>

#include "core/bytes.hpp"

namespace pixfuse::detail::io::jpeg {

/// Where a file ends, if the scan whose data starts at `first` is its last and has its markers in
/// order. That is all that can be checked without decoding it.
std::optional<std::size_t> end_after_scan(Bytes file, std::size_t first);

/// A file that an encoder has made, from its first segment that isn't an application's.
Bytes without_preamble(Bytes file);

}  // namespace pixfuse::detail::io::jpeg
