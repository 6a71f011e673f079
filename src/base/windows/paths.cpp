#include "base/file/paths.hpp"

#include <cstring>

#include "base/fail.hpp"
#include "base/windows/system.hpp"

namespace pixfuse::detail {

namespace fs = std::filesystem;

std::wstring full_name(const fs::path& path) {
  return system_text([&](wchar_t* text, DWORD size) {
    return GetFullPathNameW(path.c_str(), size, text, nullptr);
  });
}

std::wstring system_name(const fs::path& path) {
  const std::wstring full = full_name(path);
  if (full.size() < MAX_PATH || full.starts_with(LR"(\\?\)")) return path.native();
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

fs::path path_from_text(std::string_view text) {
  std::wstring wide(text.size(), 0);
  const auto size = static_cast<int>(text.size());
  wide.resize(
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text.data(), size, wide.data(), size));
  if (wide.empty() && !text.empty()) {
    fail(ErrorCode::invalid_argument,
         "the path isn't UTF-8; convert it with WideCharToMultiByte and CP_UTF8");
  }
  return wide;
}

std::string path_text(const fs::path& path) {
  const std::wstring& wide = path.native();
  std::string text(3 * wide.size(), 0);
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                  text.data(), static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

std::optional<fs::path> path_in_environment(const char* variable) {
  const std::wstring name(variable, variable + std::strlen(variable));
  if (GetEnvironmentVariableW(name.c_str(), nullptr, 0) == 0) return std::nullopt;
  return system_text(
      [&](wchar_t* text, DWORD size) { return GetEnvironmentVariableW(name.c_str(), text, size); });
}

fs::path user_cache_folder() {
  const fs::path folder = path_in_environment("LOCALAPPDATA").value_or("");
  return folder.has_root_directory() ? folder : fs::path();
}

// Any folder counts as private. A user's own folders inherit private permissions, and a folder that
// they name elsewhere is their own choice.
bool is_private_folder(const fs::path& folder) {
  std::error_code error;
  return fs::is_directory(folder, error);
}

bool can_write_in(const fs::path& folder) {
  return Descriptor(reinterpret_cast<Descriptor::Native>(
                        CreateFileW(system_name(folder).c_str(), FILE_ADD_FILE,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                    OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr)))
      .is_open();
}

}  // namespace pixfuse::detail
