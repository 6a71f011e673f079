#pragma once

// Where the files of NVRTC and nvJPEG lie, and what they are called.

#include <filesystem>
#include <string>
#include <vector>

namespace pixfuse::detail::cuda {

/// Every place to try, in order.
std::vector<std::filesystem::path> nvrtc_candidates();
/// The same, up to this major version.
std::vector<std::filesystem::path> nvjpeg_candidates(int newest_major);

/// The file that NVRTC itself opens, from its own folder.
std::string nvrtc_builtins_name(int major, int minor);

/// How to get a major version.
std::string nvrtc_advice(int major);

}  // namespace pixfuse::detail::cuda
