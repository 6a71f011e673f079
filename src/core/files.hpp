#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

namespace pixfuse::detail {

/// All of a file or pipe.
std::vector<std::byte> read_file(const std::filesystem::path& path);

/// Replaces a file in one step, so that readers and failures see the old bytes or the new. Keeps
/// its permissions, follows symbolic links, and writes straight to pipes and devices.
void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes);

}  // namespace pixfuse::detail
