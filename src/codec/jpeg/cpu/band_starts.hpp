#pragma once

#include "codec/jpeg/cpu/scan_layout.hpp"

namespace pixfuse::detail::io::jpeg {

/// Finds MCUs that cut a scan into `count` bands of about as many bits, in order. The first is the
/// scan's first. Those that come after any damage mean nothing, but lie within the scan.
std::vector<McuStart> find_band_starts(const ScanLayout& scan, int count, int threads);

}  // namespace pixfuse::detail::io::jpeg
