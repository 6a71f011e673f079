#pragma once

#include "codec/jpeg/gpu/decode_kernel_records.hpp"
#include "codec/jpeg/scan_access.hpp"

namespace pixfuse::detail::io::jpeg {

/// Fills in all of a picture's record that follows from its header: everything but its addresses,
/// its pieces and its places in the launches. `region` is a rectangle of the reduced picture.
kernels::jpeg::DecodedPicture describe_picture(const PlainScan& scan, int reduction, int channels,
                                               Rect region);

std::int64_t tile_count(const kernels::jpeg::Component& component);
std::int64_t color_tile_count(const kernels::jpeg::DecodedPicture& picture);
std::int64_t sample_bytes_of(const kernels::jpeg::Component& component);

}  // namespace pixfuse::detail::io::jpeg
