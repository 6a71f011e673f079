#pragma once

#include <filesystem>
#include <vector>

namespace pixfuse::detail {

/// The path of each thing in a folder, or none if it can't be read. Use it in place of
/// `directory_iterator`, which in libstdc++ ends the process if an allocation fails.
std::vector<std::filesystem::path> paths_in(const std::filesystem::path& folder);

}  // namespace pixfuse::detail
