#pragma once

// What the command needs of the operating system.

#include <cstdio>
#include <filesystem>
#include <string>

namespace cli {

bool is_terminal(std::FILE* stream);

std::filesystem::path path_of(const std::string& word);

inline std::string name_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

/// The same for every name of a file but a hard link's. Empty if there is no such file.
std::filesystem::path real_path_of(const std::string& word);

/// The same, for a file that needn't exist yet. It is for comparing, not for opening.
std::string identity_of(const std::string& word);

/// Whether names that differ only in case are one file, where this one lies or will lie.
bool disk_ignores_case(const std::string& word);

/// For bytes, in order. `-` is standard input or output. Null if it fails, with `errno` set.
std::FILE* open_stream(const std::string& name, bool to_write);

/// Replaces this process with the viewer, and gives it `settings` as a file. Throws if it can't.
[[noreturn]] void start_viewer(const std::string& settings);

}  // namespace cli
