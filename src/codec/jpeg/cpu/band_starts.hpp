#pragma once

#include "codec/jpeg/cpu/scan_layout.hpp"

namespace pixfuse::detail::io::jpeg {

/// Finds MCUs that cut a scan into bands for so many threads to share, in order. The first is the
/// scan's first. Those that come after any damage mean nothing, but lie within the scan.
std::vector<McuStart> find_band_starts(const ScanLayout& scan, int threads);

}  // namespace pixfuse::detail::io::jpeg
