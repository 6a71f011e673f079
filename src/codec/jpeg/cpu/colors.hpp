#pragma once

#include "codec/jpeg/gpu/decode_kernel_records.hpp"
#include "image/rect.hpp"

namespace pixfuse::detail::io::jpeg {

/// The bytes past a component's last sample that `convert_colors` may read.
inline constexpr int sample_slack_bytes = 64;

/// Makes some rows of the picture's rectangle from its components' samples, and stores them in its
/// target: as RGB, or as dense rows of gray.
void convert_colors(const kernels::jpeg::DecodedPicture& picture, Interval rows, bool is_gray);

}  // namespace pixfuse::detail::io::jpeg
