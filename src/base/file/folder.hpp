#pragma once

#include <filesystem>
#include <vector>

namespace pixfuse::detail {

/// Lists the paths of a folder's entries; the list is empty if the folder can't be read. Use it in
/// place of `directory_iterator`, which in libstdc++ ends the process if an allocation fails.
std::vector<std::filesystem::path> paths_in(const std::filesystem::path& folder);

}  // namespace pixfuse::detail
