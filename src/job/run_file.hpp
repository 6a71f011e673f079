#pragma once

#include <pixfuse/run_file.hpp>

namespace pixfuse::detail::io {

/// Does the work of the public `run_file`. If the options name the CPU but `helper` names a GPU,
/// that GPU takes the job when it is likely to be quicker.
RunFileResult run_file(const Pipeline& pipeline, const std::filesystem::path& input,
                       const std::filesystem::path& output, const RunFileOptions& options,
                       Device helper);

}  // namespace pixfuse::detail::io
