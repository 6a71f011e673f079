#pragma once

#include "codec/jpeg/gpu/decode_kernel_records.hpp"

namespace pixfuse::detail::io::jpeg {

/// The bytes past a component's last sample that `convert_colors` may read.
inline constexpr int sample_slack_bytes = 64;

/// Makes the picture's rectangle from its components' samples, and stores it as RGB in its target.
void convert_colors(const kernels::jpeg::DecodedPicture& picture);

}  // namespace pixfuse::detail::io::jpeg
