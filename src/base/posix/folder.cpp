#include "base/file/folder.hpp"

#include <dirent.h>

#include <cerrno>
#include <memory>
#include <new>
#include <string_view>

namespace pixfuse::detail {

std::vector<std::filesystem::path> paths_in(const std::filesystem::path& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  if (!listing && errno == ENOMEM) throw std::bad_alloc();
  std::vector<std::filesystem::path> paths;
  while (const dirent* const entry = listing ? ::readdir(listing.get()) : nullptr) {
    if (const std::string_view name = entry->d_name; name != "." && name != "..")
      paths.push_back(folder / name);
  }
  return paths;
}

}  // namespace pixfuse::detail
