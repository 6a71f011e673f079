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
  /// The README's picture.
  void add_banner(const pixfuse::Image& sample);
  /// Leaves these pictures in the folder, and no others.
  void save(const std::filesystem::path& folder) const;

 private:
  /// Markdown for the picture. Equal pictures share the first one's file.
  std::string link(const std::string& name, const std::string& role, const pixfuse::Image& picture);

  pixfuse::Image scene_ = draw_scene();
  std::map<std::string, pixfuse::Image> files_;
};
