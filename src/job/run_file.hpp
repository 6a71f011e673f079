#pragma once

#include <pixfuse/run_file.hpp>

#include "codec/gpu_codec.hpp"

namespace pixfuse::detail::io {

/// Does the work of the public `run_file`. With a `gpu_codec`, the pixels stay on that codec's GPU,
/// which the options must name.
RunFileResult run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                       const std::filesystem::path& output, const RunFileOptions& options,
                       GpuCodec* gpu_codec);

}  // namespace pixfuse::detail::io
