#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <pixfuse/pixfuse.hpp>

namespace pf = pixfuse;

namespace viewer {

using Path = std::filesystem::path;

/// What `pixfuse view` was asked for.
struct Settings {
  std::string pipeline;
  std::vector<Path> inputs;
  std::map<std::string, Path> pictures;
  pf::RunOptions running;
  pf::LoadOptions loading;
  std::optional<Path> output;
  std::optional<Path> screenshot;
};

/// Reads the JSON that apps/cli/view.cpp writes. The command has already checked the values.
Settings read_settings(const Path& file);

}  // namespace viewer
