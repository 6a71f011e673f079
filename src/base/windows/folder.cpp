#include "base/file/folder.hpp"

#include <memory>
#include <string_view>

#include "base/windows/system.hpp"

namespace pixfuse::detail {

std::vector<FolderEntry> entries_in(const std::filesystem::path& folder, std::error_code& error) {
  using Type = std::filesystem::file_type;
  std::vector<FolderEntry> entries;
  // An empty path would make the pattern match the working folder.
  error = std::make_error_code(std::errc::no_such_file_or_directory);
  if (folder.empty()) return entries;
  // An empty drive has no entry at all, not even ".", and that is reported as no file found.
  const auto note_error = [&] {
    const DWORD code = GetLastError();
    const bool is_end = code == ERROR_NO_MORE_FILES || code == ERROR_FILE_NOT_FOUND;
    error.assign(is_end ? 0 : static_cast<int>(code), std::system_category());
  };
  const std::wstring pattern = system_name(folder / L"*");
  WIN32_FIND_DATAW entry{};
  HANDLE first = FindFirstFileW(pattern.c_str(), &entry);
  if (first == INVALID_HANDLE_VALUE) {
    note_error();
    return entries;
  }
  const std::unique_ptr<void, decltype(&FindClose)> listing(first, FindClose);
  do {
    // Symbolic links and junctions are name surrogates. A cloud drive's placeholders are not.
    const bool is_link = (entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
                         IsReparseTagNameSurrogate(entry.dwReserved0) != 0;
    const bool is_folder = (entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
    const Type type = is_link ? Type::symlink : is_folder ? Type::directory : Type::regular;
    if (const std::wstring_view name = entry.cFileName; name != L"." && name != L"..")
      entries.push_back({std::wstring(name), type});
  } while (FindNextFileW(listing.get(), &entry) != 0);
  note_error();
  return entries;
}

}  // namespace pixfuse::detail
