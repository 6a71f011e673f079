#include "base/file/folder.hpp"

#include <memory>
#include <string_view>

#include "base/windows/system.hpp"

namespace pixfuse::detail {

std::vector<std::filesystem::path> paths_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  if (folder.empty()) return paths;
  WIN32_FIND_DATAW entry{};
  HANDLE first = FindFirstFileW(system_name(folder / L"*").c_str(), &entry);
  if (first == INVALID_HANDLE_VALUE) return paths;
  const std::unique_ptr<void, decltype(&FindClose)> listing(first, FindClose);
  do {
    if (const std::wstring_view name = entry.cFileName; name != L"." && name != L"..")
      paths.push_back(folder / name);
  } while (FindNextFileW(listing.get(), &entry) != 0);
  return paths;
}

}  // namespace pixfuse::detail
