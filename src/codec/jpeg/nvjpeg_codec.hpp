#pragma once

#include <memory>

#include "codec/gpu_codec.hpp"

namespace pixfuse::detail::io::jpeg {

/// NVIDIA's nvJPEG as a GPU codec. Its pixels and bytes differ a little from the CPU's, so it is
/// used only on request. Throws if the GPU or the library is missing.
std::shared_ptr<GpuCodec> open_nvjpeg(int gpu_index);

}  // namespace pixfuse::detail::io::jpeg
