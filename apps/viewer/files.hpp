#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "settings.hpp"

namespace viewer {

/// The same, with the pictures in each folder, by name, in its place. Throws if one isn't there.
std::vector<Path> list_pictures(const std::vector<Path>& files_and_folders);

/// Changes when a file is written or replaced. A pipe's never does.
using Stamp = std::array<std::int64_t, 4>;
Stamp stamp_of(const Path& file);

/// Makes an empty file for a result, beside the input or else in the current folder, under a name
/// that no file had.
Path claim_output(const std::optional<Path>& input, pf::Format format);

}  // namespace viewer
