#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "settings.hpp"

namespace viewer {

inline constexpr pf::Format screen_format = premultiplied(pf::rgba8);

/// An image, with the reduced copies and the histogram that the window shows. Constructing one
/// compiles every kernel that is needed to show it, so that drawing never waits for a compiler.
/// Labels are shown in colour.
class Picture {
 public:
  /// The work runs on the device that holds the image.
  Picture(pf::Image image, int threads);

  [[nodiscard]] const pf::Image& image() const { return image_; }
  /// The picture in `screen_format`, first at full size, and then each level half the size of the
  /// one before.
  [[nodiscard]] const std::vector<pf::Image>& levels() const { return levels_; }
  /// 256 counts for gray, or for each of red, green and blue.
  [[nodiscard]] const std::vector<double>& histogram() const { return histogram_; }

  /// Returns a pixel's samples, in their own units: gray, or red, green and blue, and then any
  /// alpha.
  [[nodiscard]] std::vector<double> samples_at(std::int32_t x, std::int32_t y) const;

 private:
  [[nodiscard]] bool has_labels() const { return image_.format().sample == pf::Sample::i32; }

  pf::Image image_;
  std::vector<pf::Image> levels_;
  std::vector<double> histogram_;
};

/// The value of white in a format.
double full_scale(pf::Format format);

}  // namespace viewer
