#pragma once

// Reads folders. The library uses these functions in place of `directory_iterator`, which in
// libstdc++ ends the process if an allocation fails.

#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

namespace pixfuse::detail {

struct FolderEntry {
  std::filesystem::path::string_type name;
  /// `regular`, `directory` or `symlink`. It is `unknown` for anything else, and where the file
  /// system doesn't say.
  std::filesystem::file_type type;
};

/// Returns a folder's entries, in no particular order. If reading fails, it sets `error` and
/// returns the entries that it has read.
std::vector<FolderEntry> entries_in(const std::filesystem::path& folder, std::error_code& error);

/// Returns the path of each entry in a folder, or none if the folder can't be read.
inline std::vector<std::filesystem::path> paths_in(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::vector<std::filesystem::path> paths;
  for (const FolderEntry& entry : entries_in(folder, ignored)) paths.push_back(folder / entry.name);
  return paths;
}

}  // namespace pixfuse::detail
