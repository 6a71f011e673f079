#pragma once

#include "base/bytes.hpp"

namespace pixfuse::detail::io::png {

/// Compresses data into one deflate block of the kind that deflate_math.hpp defines. The data must
/// be aligned to 8 bytes.
Blob deflate_runs(Bytes data);

}  // namespace pixfuse::detail::io::png
