#pragma once

#include <optional>

#include "renderer.hpp"
#include "tiles.hpp"
#include "window.hpp"

namespace viewer {

/// A pixel of one of a scene's pictures.
struct Spot {
  const Picture* picture;
  std::int32_t x;
  std::int32_t y;
};

/// The part of the window that shows the picture. It holds the zoom, the position, and the split
/// between before and after.
class Canvas {
 public:
  /// Handles the mouse, and draws the scene. Returns the pixel under the cursor.
  std::optional<Spot> draw(const Scene& scene, const Box& area);
  /// Carries out a command that zooms or splits the view, and ignores any other.
  void obey(Command command);

  /// The number of screen pixels for each pixel of the picture.
  [[nodiscard]] double zoom() const { return zoom_; }
  [[nodiscard]] bool is_fitted() const { return is_fitted_; }
  [[nodiscard]] bool is_split() const { return is_split_; }
  [[nodiscard]] const std::string& route() const { return tiles_.route(); }

 private:
  void follow_mouse(bool shows_split);
  void zoom_to(double zoom, ImVec2 fixed);
  void settle();
  [[nodiscard]] double fitting_zoom() const;
  [[nodiscard]] double scale() const;
  [[nodiscard]] Box place() const;
  [[nodiscard]] ImVec2 middle() const;
  [[nodiscard]] float divider() const;
  void draw_divider(ImDrawList& list, const Box& picture) const;

  Tiles tiles_;
  Box area_;
  double width_ = 1;  // The picture's size, in pixels.
  double height_ = 1;
  double zoom_ = 1;
  // The point of the picture that is in the middle of the area, as fractions of the picture's size.
  double center_x_ = 0.5;
  double center_y_ = 0.5;
  bool is_fitted_ = true;
  bool is_split_ = false;
  double split_ = 0.5;  // The divider's position, as a fraction of the area's width.
  bool drags_divider_ = false;
};

}  // namespace viewer
