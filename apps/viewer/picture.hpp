#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "settings.hpp"

namespace viewer {

inline constexpr pf::Format screen_format = premultiplied(pf::rgba8);

/// An image, with what the window needs of it. Making one compiles every kernel that showing it
/// will run.
class Picture {
 public:
  /// Runs on the device that holds the image.
  Picture(pf::Image image, int threads);

  [[nodiscard]] const pf::Image& image() const { return image_; }
  /// In `screen_format`: the whole picture, and then each of half the size of the one before.
  [[nodiscard]] const std::vector<pf::Image>& levels() const { return levels_; }
  /// 256 counts for gray, or for each of red, green and blue.
  [[nodiscard]] const std::vector<double>& histogram() const { return histogram_; }

  /// A pixel's samples, in their own units: gray, or red, green and blue; then any alpha.
  [[nodiscard]] std::vector<double> samples_at(std::int32_t x, std::int32_t y) const;

 private:
  pf::Image image_;
  std::vector<pf::Image> levels_;
  std::vector<double> histogram_;
};

/// The value of white in a format.
double full_scale(pf::Format format);

}  // namespace viewer
