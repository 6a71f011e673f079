#pragma once

// Finds the pictures that a command line names.

#include <cstddef>
#include <string>
#include <vector>

#include "commands.hpp"

namespace cli {

struct InputFile {
  std::string name;  ///< Empty for the picture that a source step makes.
  /// Where the part of the name starts that is kept in an output folder.
  std::size_t kept_from = 0;
  bool is_listed = false;      ///< Whether `--files-from` led to it.
  bool is_unreadable = false;  ///< Whether it is of a kind that pixfuse knows but doesn't read.
};

struct FolderError {
  std::string folder;
  std::string message;
};

struct Inputs {
  std::vector<InputFile> files;
  /// Whether there is a folder, a list or several names, however few pictures they came to.
  bool are_many = false;
  /// Files that aren't pictures, and the names of the first few.
  std::size_t other_count = 0;
  std::vector<std::string> other_names;
  /// Each folder that couldn't be read, or every one if none had a picture.
  std::vector<FolderError> errors;
};

/// Whether `Inputs::are_many` will be true.
bool names_many(const RunArguments& arguments);

/// `output_folder` isn't entered where it lies within an input folder.
Inputs find_inputs(const RunArguments& arguments, const std::string& output_folder = {});

/// The files that a run reads besides its pictures: those of `--with`, `--files-from` and `lut`.
std::vector<std::string> other_inputs(const RunArguments& arguments, const pf::Pipeline& pipeline);

/// Throws the reason why the input `is_unreadable`.
[[noreturn]] void refuse_unreadable(const InputFile& input);

}  // namespace cli
