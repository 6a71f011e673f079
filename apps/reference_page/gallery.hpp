#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <pixfuse/catalog.hpp>
#include <pixfuse/image.hpp>

#include "scene.hpp"

/// The pictures of docs/gallery.
class Gallery {
 public:
  /// Runs the step's example, and returns the Markdown that shows it.
  std::string illustrate(const pixfuse::OperatorInfo& op);
  /// Adds the banner picture that the README shows.
  void add_banner(const pixfuse::Image& sample);
  /// Writes the pictures to the folder, and removes any other PNG files from it.
  void save(const std::filesystem::path& folder) const;

 private:
  /// Adds a picture, and returns the Markdown that shows it. Equal pictures share one file.
  std::string link(const std::string& name, const std::string& role, const pixfuse::Image& picture);

  pixfuse::Image scene_ = draw_scene();
  std::map<std::string, pixfuse::Image> files_;
};
