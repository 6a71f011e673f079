#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>

#include <imgui.h>
#include <pixfuse/gl.hpp>

#include "picture.hpp"

namespace viewer {

/// A rectangle in window coordinates. They are doubles, because the corners of a zoomed picture can
/// lie too far away for floats to be exact.
struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  [[nodiscard]] double width() const { return right - left; }
  [[nodiscard]] double height() const { return bottom - top; }
  [[nodiscard]] bool is_empty() const { return right <= left || bottom <= top; }
  [[nodiscard]] ImVec2 first() const { return {static_cast<float>(left), static_cast<float>(top)}; }
  [[nodiscard]] ImVec2 last() const {
    return {static_cast<float>(right), static_cast<float>(bottom)};
  }
  [[nodiscard]] bool contains(ImVec2 point) const {
    return point.x >= left && point.x < right && point.y >= top && point.y < bottom;
  }
  [[nodiscard]] Box within(const Box& other) const;
};

/// Draws pictures as tiles. Only visible tiles get textures, from the level that suits the zoom, so
/// a picture may be larger than any texture.
class Tiles {
 public:
  Tiles();

  /// Frees the tiles that weren't drawn in the last frame. Call it once a frame, before `draw`.
  void drop_unused();
  /// Draws the part `shown` of a picture that fills `place`, over a checkerboard. Each picture in a
  /// frame needs a `layer` of its own.
  void draw(ImDrawList& list, int layer, const std::shared_ptr<const Picture>& picture,
            const Box& place, const Box& shown);

  /// Describes, for the panel, how pixels were last copied to a texture.
  [[nodiscard]] const std::string& route() const { return route_; }

 private:
  struct Tile {
    pf::gl::Texture texture;
    std::weak_ptr<const Picture> picture;
    bool is_used = false;
  };

  Tile& tile_for(const std::array<int, 4>& key, const std::shared_ptr<const Picture>& picture,
                 const pf::View& pixels);

  pf::gl::Texture checker_;
  // The key is the layer, the level, and the tile's left and top.
  std::map<std::array<int, 4>, Tile> tiles_;
  std::string route_;
};

}  // namespace viewer
