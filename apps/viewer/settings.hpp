#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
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

/// The command has checked the words, and gives them in threes: a key, a name and a value.
Settings read_settings(std::span<const char* const> words);

}  // namespace viewer
