#pragma once

#include "codec/jpeg/scan_access.hpp"
#include "codec/reader.hpp"
#include "image/rect.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::io::jpeg {

/// A larger file is better read in parts, as libjpeg does.
inline constexpr std::uint64_t most_plain_scan_bytes = 64 << 20;

/// Decodes a rectangle of a JPEG, as its file stores it, into `rgb8` pixels with any strides. They
/// are libjpeg's pixels, and the whole scan is checked, but faster than by libjpeg.
///
/// If it returns true, all that is left is to call the reader's `finish`. It returns false, and
/// leaves the reader as it was, unless the file is a JPEG with a sound, plain scan.
bool decode_plain_region(Reader& reader, Rect region, const View& target);

/// Does the same on several threads, from `channels` of the scan's components. The target may also
/// be dense `gray8`.
bool decode_plain_scan(ScanSource& source, const PlainScan& scan, int channels, Rect region,
                       const View& target, int threads);

}  // namespace pixfuse::detail::io::jpeg
