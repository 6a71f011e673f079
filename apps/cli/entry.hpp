#pragma once

// Between the command and the system's way of starting it.

#include <filesystem>
#include <string>
#include <vector>

namespace cli {

/// Takes the words after the program's name, and returns the exit status.
int run_command(const std::vector<std::string>& words);

bool output_is_terminal();

std::filesystem::path path_of(const std::string& word);

/// The same for every name of a file but a hard link's. Empty if there is no such file.
std::filesystem::path real_path_of(const std::string& word);

/// Runs the viewer in this program's place, or throws.
[[noreturn]] void start_viewer(const std::vector<std::string>& words);

}  // namespace cli
