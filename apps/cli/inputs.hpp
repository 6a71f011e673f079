#pragma once

// Finds the pictures that a command line names.

#include <cstddef>
#include <string>
#include <vector>

#include "commands.hpp"

namespace cli {

struct InputFile {
  std::string name;  ///< Empty for the picture that a source step makes.
  /// The offset in `name` of the part that the output keeps, such as `a/b.png` for `photos/a/b.png`
  /// when the input is the folder `photos`.
  std::size_t kept_from = 0;
  bool is_listed = false;      ///< Whether the file, or its folder, came from `--files-from`.
  bool is_unreadable = false;  ///< Whether pixfuse knows the file's format but can't read it.
};

struct FolderError {
  std::string folder;
  std::string message;
};

struct Inputs {
  std::vector<InputFile> files;
  /// Whether the inputs are a folder, a list or several names, however few pictures those hold.
  bool are_many = false;
  /// The number of files that aren't pictures, and the names of the first few.
  std::size_t other_count = 0;
  std::vector<std::string> other_names;
  /// An error for each folder that couldn't be read. If no picture was found at all, there is also
  /// one for each folder without pictures.
  std::vector<FolderError> errors;
};

/// Whether the arguments name a folder, a list or several files. This is `Inputs::are_many`.
bool names_many(const RunArguments& arguments);

/// Lists the pictures that the arguments name. `output_folder` is skipped if it lies within an
/// input folder.
Inputs find_inputs(const RunArguments& arguments, const std::string& output_folder = {});

/// The files that a run reads besides its pictures: those of `--with`, `--files-from` and `lut`.
std::vector<std::string> other_inputs(const RunArguments& arguments, const pf::Pipeline& pipeline);

/// For an input that `is_unreadable`, throws an error that says why it can't be read.
[[noreturn]] void refuse_unreadable(const InputFile& input);

}  // namespace cli
