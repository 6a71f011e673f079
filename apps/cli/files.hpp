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
/// Whether the name is that of a pipe or a device.
bool is_stream(const std::string& name);
/// The format that the name's extension stands for.
std::optional<pf::FileFormat> format_named_by(const std::string& name);

inline std::filesystem::path output_path(const std::string& name) {
  return path_of(name == "-" ? "/dev/stdout" : name);
}

inline std::filesystem::path input_path(const std::string& name) {
  return path_of(name == "-" ? "/dev/stdin" : name);
}

using Stream = std::unique_ptr<std::FILE, void (*)(std::FILE*)>;

/// As `open_stream`. Standard input and output stay open afterwards.
Stream open_or_throw(const std::string& name, bool to_write);

/// Prints any warnings, and adds them to `warnings` if that isn't null.
pf::Image load_input(const std::string& name, pf::LoadOptions options,
                     std::vector<std::string>* warnings = nullptr);

/// The same for a picture that goes with another, where `--page` counts only if it has pages.
pf::Image load_companion(const std::string& name, pf::LoadOptions options,
                         std::vector<std::string>* warnings = nullptr);

/// How the arguments say to write a picture to `output`. It has no format if neither says one.
pf::SaveOptions saving_for(const RunArguments& arguments, const std::string& output);

}  // namespace cli
