#pragma once

// Finds the files to work on, in a folder or in a list. A name here is UTF-8 on Windows, and
// elsewhere it is the system's own bytes.

#include <filesystem>
#include <string>
#include <vector>

#include <pixfuse/export.hpp>

namespace pixfuse {

/// Reads a list of file names. Each name is a line, or, if the list has any NUL, ends in a NUL.
/// Empty names are left out. A list that starts with a byte order mark, such as the UTF-16 that
/// Windows PowerShell writes, is converted to UTF-8.
PIXFUSE_API std::vector<std::string> read_file_list(const std::filesystem::path& list);

}  // namespace pixfuse
