#pragma once

// The files and streams that the command line names.

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "system.hpp"

namespace cli {

bool is_standard_output(const std::string& name);
/// Whether the name stands for a pipe, a device or a standard stream.
bool is_stream(const std::string& name);
/// The file format that the name's extension stands for, if there is one.
std::optional<pf::FileFormat> format_named_by(const std::string& name);

inline std::filesystem::path output_path(const std::string& name) {
  return path_of(name == "-" ? "/dev/stdout" : name);
}

inline std::filesystem::path input_path(const std::string& name) {
  return path_of(name == "-" ? "/dev/stdin" : name);
}

using Stream = std::unique_ptr<std::FILE, void (*)(std::FILE*)>;

/// Calls `open_stream`, and throws if it fails. Standard input and output are never closed.
Stream open_or_throw(const std::string& name, bool to_write);

/// Loads a picture. Prints any warnings, and adds them to `warnings` if that isn't null.
pf::Image load_input(const std::string& name, pf::LoadOptions options,
                     std::vector<std::string>* warnings = nullptr);

/// Like `load_input`, for a picture that is used with another. `--page` applies to it only if it
/// has several pages.
pf::Image load_companion(const std::string& name, pf::LoadOptions options,
                         std::vector<std::string>* warnings = nullptr);

/// The options for saving a picture to `output`. Their format is empty unless `--format` or the
/// output's extension gives one.
pf::SaveOptions saving_for(const RunArguments& arguments, const std::string& output);

}  // namespace cli
