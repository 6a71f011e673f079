#pragma once

// Conversions between paths and text, and the user's standard folders.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace pixfuse::detail {

// A path's text is UTF-8 on Windows. Elsewhere it is the path's own bytes, in any encoding.
std::filesystem::path path_from_text(std::string_view text);
std::string path_text(const std::filesystem::path& path);

/// An environment variable's value, if it is set.
std::optional<std::filesystem::path> path_in_environment(const char* variable);

/// Where this user's programs keep their caches. Empty if that isn't known.
std::filesystem::path user_cache_folder();

/// Whether the folder belongs to this user, and isn't writable by everyone. On Windows, any folder
/// that exists counts.
bool is_private_folder(const std::filesystem::path& folder);
bool can_write_in(const std::filesystem::path& folder);

}  // namespace pixfuse::detail
