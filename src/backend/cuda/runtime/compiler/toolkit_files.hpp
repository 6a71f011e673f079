#pragma once

// Where the files of NVRTC and nvJPEG lie, and what they are called.

#include <filesystem>
#include <string>
#include <vector>

namespace pixfuse::detail::cuda {

/// Every path at which to look for NVRTC, in order.
std::vector<std::filesystem::path> nvrtc_candidates();
/// Every path at which to look for an nvJPEG of this major version or an older one, in order.
std::vector<std::filesystem::path> nvjpeg_candidates(int newest_major);

/// The file that NVRTC itself opens, from its own folder.
std::string nvrtc_builtins_name(int major, int minor);

/// Advice, for an error message, on how to install this major version of NVRTC.
std::string nvrtc_advice(int major);

}  // namespace pixfuse::detail::cuda
