#pragma once

#include "base/bytes.hpp"

namespace pixfuse::detail::io::png {

/// One of the blocks of codec/png/deflate_math.hpp, of data that is aligned to 8 bytes.
Blob deflate_runs(Bytes data);

}  // namespace pixfuse::detail::io::png
