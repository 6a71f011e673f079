#pragma once

// Finds the files to work on, in a folder or in a list. A name here is UTF-8 on Windows, and
// elsewhere it is the system's own bytes.

#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include <pixfuse/export.hpp>
#include <pixfuse/io.hpp>

namespace pixfuse {

struct ListOptions {
  /// Whether folders within the folder are listed too. Links to folders are never followed.
  bool recursive = false;
  /// A folder to leave out, such as the one that the results are written to.
  std::filesystem::path skipped_folder = {};
};

struct FolderListing {
  struct File {
    std::string name;  ///< The listed folder's path as it was given, and then the rest.
    FileKind kind;     ///< As `file_kind` finds it.
  };
  struct Failure {
    std::string folder;
    std::error_code error;
  };

  /// Each folder's own files, sorted by name, and then those of its folders, in that order too.
  std::vector<File> files;
  std::vector<Failure> failures;  ///< The folders that couldn't be read.
  bool has_folders = false;       ///< Whether `recursive` has, or would have, a folder to enter.
};

/// Lists a folder's files, and says which are pictures. It leaves out pipes, devices, and names
/// that start with a dot.
PIXFUSE_API FolderListing list_folder(const std::filesystem::path& folder,
                                      const ListOptions& options = {});

/// Reads a list of file names. Each name is a line, or, if the list has any NUL, ends in a NUL.
/// Empty names are left out. A list that starts with a byte order mark, such as the UTF-16 that
/// Windows PowerShell writes, is converted to UTF-8.
PIXFUSE_API std::vector<std::string> read_file_list(const std::filesystem::path& list);

}  // namespace pixfuse
