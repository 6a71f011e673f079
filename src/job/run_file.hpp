#pragma once

#include <pixfuse/run_file.hpp>

#include "codec/jpeg/nvjpeg.hpp"

namespace pixfuse::detail::io {

/// With `nvjpeg`, the pixels stay on its GPU, which the options name.
RunFileResult run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                       const std::filesystem::path& output, const RunFileOptions& options,
                       cuda::Nvjpeg* nvjpeg);

}  // namespace pixfuse::detail::io
