#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "settings.hpp"

namespace viewer {

/// Returns the paths, with each folder replaced by its pictures in order of name. Throws if a path
/// doesn't exist, or a folder has no pictures.
std::vector<Path> list_pictures(const std::vector<Path>& files_and_folders);

/// A value that changes when a file is written or replaced. A pipe's stamp is always zeros.
using Stamp = std::array<std::int64_t, 4>;
Stamp stamp_of(const Path& file);

/// Creates an empty file for a result, under a name that no file has yet, and returns its path. It
/// goes beside the input if that is a file, and otherwise in the current folder.
Path claim_output(const std::optional<Path>& input, pf::Format format);

}  // namespace viewer
