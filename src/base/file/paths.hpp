#pragma once

// Paths as text, and the folders that the system sets aside.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace pixfuse::detail {

// Text is UTF-8 on Windows, and any bytes elsewhere.
std::filesystem::path path_from_text(std::string_view text);
std::string path_text(const std::filesystem::path& path);

/// An environment variable's value, if it is set.
std::optional<std::filesystem::path> path_in_environment(const char* variable);

/// Where this user's programs keep their caches. Empty if that isn't known.
std::filesystem::path user_cache_folder();

/// Whether it is this user's folder, and not one that anyone may write in.
bool is_private_folder(const std::filesystem::path& folder);
bool can_write_in(const std::filesystem::path& folder);

}  // namespace pixfuse::detail
