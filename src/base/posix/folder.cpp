#include "base/file/folder.hpp"

#include <dirent.h>

#include <cerrno>
#include <memory>
#include <new>
#include <string_view>

namespace pixfuse::detail {

std::vector<FolderEntry> entries_in(const std::filesystem::path& folder, std::error_code& error) {
  using Type = std::filesystem::file_type;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  if (!listing && errno == ENOMEM) throw std::bad_alloc();
  std::vector<FolderEntry> entries;
  while (listing) {
    errno = 0;  // Only errno tells a failure from the end of the folder.
    const dirent* const entry = ::readdir(listing.get());
    if (entry == nullptr) break;
    const Type type = entry->d_type == DT_REG   ? Type::regular
                      : entry->d_type == DT_DIR ? Type::directory
                      : entry->d_type == DT_LNK ? Type::symlink
                                                : Type::unknown;
    if (const std::string_view name = entry->d_name; name != "." && name != "..")
      entries.push_back({std::string(name), type});
  }
  error.assign(errno, std::generic_category());
  return entries;
}

}  // namespace pixfuse::detail
