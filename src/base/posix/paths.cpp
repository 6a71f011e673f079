#include "base/file/paths.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace pixfuse::detail {

namespace fs = std::filesystem;

fs::path path_from_text(std::string_view text) {
  return text;
}

std::string path_text(const fs::path& path) {
  return path.string();
}

std::optional<fs::path> path_in_environment(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr ? std::optional<fs::path>(value) : std::nullopt;
}

fs::path user_cache_folder() {
  if (fs::path chosen = path_in_environment("XDG_CACHE_HOME").value_or(""); chosen.is_absolute())
    return chosen;
  const fs::path home = path_in_environment("HOME").value_or("");
  return home.is_absolute() ? home / ".cache" : fs::path();
}

bool is_private_folder(const fs::path& folder) {
  struct stat status {};
  return ::stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid() && (status.st_mode & S_IWOTH) == 0;
}

bool can_write_in(const fs::path& folder) {
  return ::access(folder.c_str(), W_OK) == 0;
}

}  // namespace pixfuse::detail
