#pragma once

#include "codec/gpu_codec.hpp"

namespace pixfuse::detail::io::jpeg {

/// The JPEG codec of a GPU, whose pixels and files are libjpeg-turbo's to the byte. It decodes
/// plain scans, and declines any that is damaged or whose coefficients overflow. It encodes
/// baseline files without restart markers. It also declines files for which the GPU has no room.
GpuCodec& codec_on(cuda::Gpu& gpu);

/// Compiles and loads that codec's kernels now, rather than on first use.
void load_kernels(cuda::Gpu& gpu, int threads);

}  // namespace pixfuse::detail::io::jpeg
