#pragma once

#include "base/bytes.hpp"
#include "codec/jpeg/jpeg.hpp"

namespace pixfuse::detail::io::jpeg {

/// The segments that libjpeg would write between a file's metadata and its scan, if the scan were
/// coded with `tables`. The file must be baseline, without restart markers.
Blob baseline_headers(const jpeg_compress_struct& state, const HuffmanTables& tables);

}  // namespace pixfuse::detail::io::jpeg
