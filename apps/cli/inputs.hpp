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
};

struct Inputs {
  std::vector<InputFile> files;
  /// Whether there is a folder, a list or several names, however few pictures they came to.
  bool are_many = false;
  /// Files that aren't pictures, and the names of the first few.
  std::size_t other_count = 0;
  std::vector<std::string> other_names;
  /// A message for each folder that couldn't be read, or if no folder had a picture.
  std::vector<std::string> errors;
};

/// Whether `Inputs::are_many` will be true.
bool names_many(const RunArguments& arguments);

/// `output_folder` isn't entered where it lies within an input folder.
Inputs find_inputs(const RunArguments& arguments, const std::string& output_folder = {});

}  // namespace cli
