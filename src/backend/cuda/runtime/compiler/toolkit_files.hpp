#pragma once

// Where NVRTC's files lie, and what they are called.

#include <filesystem>
#include <string>
#include <vector>

namespace pixfuse::detail::cuda {

/// Every path at which to look for NVRTC, in order.
std::vector<std::filesystem::path> nvrtc_candidates();

/// The file that NVRTC itself opens, from its own folder.
std::string nvrtc_builtins_name(int major, int minor);

/// Advice, for an error message, on how to install this major version of NVRTC.
std::string nvrtc_advice(int major);

}  // namespace pixfuse::detail::cuda
