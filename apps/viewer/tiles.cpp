#include "tiles.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <GLFW/glfw3.h>

#include "theme.hpp"

namespace viewer {
namespace {

// Each texture has a rim of its neighbours' pixels, so that filtering leaves no seam. A rim of four
// keeps rows aligned. Every OpenGL 3.0 driver allows textures of 1024 by 1024.
constexpr int rim = 4;
constexpr int tile_side = 1024 - 2 * rim;

// Draws the part `shown` of a texture whose coordinates 0 to 1 would fill `whole`.
void draw_texture(ImDrawList& list, const pf::gl::Texture& texture, const Box& whole,
                  const Box& shown) {
  if (shown.is_empty()) return;
  const Box part{
      (shown.left - whole.left) / whole.width(), (shown.top - whole.top) / whole.height(),
      (shown.right - whole.left) / whole.width(), (shown.bottom - whole.top) / whole.height()};
  list.AddImage(std::bit_cast<ImTextureID>(std::uintptr_t{texture.name()}), shown.first(),
                shown.last(), part.first(), part.last());
}

void set_parameter(const pf::gl::Texture& texture, GLenum what, GLint value) {
  glBindTexture(GL_TEXTURE_2D, texture.name());
  glTexParameteri(GL_TEXTURE_2D, what, value);
}

void blend_premultiplied(const ImDrawList* /*list*/, const ImDrawCmd* /*command*/) {
  glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
}

}  // namespace

Box Box::within(const Box& other) const {
  return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
          std::min(bottom, other.bottom)};
}

Tiles::Tiles() : checker_(2, 2, pf::rgb8) {
  pf::gl::generate_into(pf::Pipeline::parse("checkerboard(2, 2, cell=1) | map(0.6 + 0.2 * v)"),
                        checker_);
  set_parameter(checker_, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  set_parameter(checker_, GL_TEXTURE_WRAP_S, GL_REPEAT);
  set_parameter(checker_, GL_TEXTURE_WRAP_T, GL_REPEAT);
}

void Tiles::drop_unused() {
  std::erase_if(tiles_, [](const auto& entry) { return !entry.second.is_used; });
  for (auto& [key, tile] : tiles_) tile.is_used = false;
}

Tiles::Tile& Tiles::tile_for(const std::array<int, 4>& key,
                             const std::shared_ptr<const Picture>& picture,
                             const pf::View& pixels) {
  Tile& tile = tiles_[key];
  tile.is_used = true;
  if (tile.picture.lock() == picture) return tile;
  if (tile.texture.name() == 0) {
    tile.texture = pf::gl::Texture(1, 1, screen_format, pf::gl::RowOrder::top_first);
    if (key[1] == 0) set_parameter(tile.texture, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  }
  pf::gl::run(pf::copy(), pixels, tile.texture);
  tile.picture = picture;
  route_ = tile.texture.path() == pf::gl::Path::cuda ? "Shown without leaving the GPU"
           : pixels.memory == pf::Memory::cuda ? "Copied to show: " + tile.texture.path_reason()
                                               : "";
  return tile;
}

void Tiles::draw(ImDrawList& list, int layer, const std::shared_ptr<const Picture>& picture,
                 const Box& place, const Box& shown) {
  const Box visible = place.within(shown);
  if (visible.is_empty()) return;
  if (has_alpha(picture->image().format())) {
    const double period = 2 * em(0.6F);
    draw_texture(list, checker_, {0, 0, period, period}, visible);
  }

  // Use the smallest level that still has a pixel for each screen pixel.
  const std::vector<pf::Image>& levels = picture->levels();
  const double zoom =
      ImGui::GetIO().DisplayFramebufferScale.x *
      std::max(place.width() / levels[0].width(), place.height() / levels[0].height());
  const int level = std::clamp(static_cast<int>(std::floor(1e-6 - std::log2(zoom))), 0,
                               static_cast<int>(levels.size()) - 1);
  const pf::Image& image = levels[level];
  const double scale_x = place.width() / image.width();
  const double scale_y = place.height() / image.height();
  const auto box_of = [&](int left, int top, int right, int bottom) {
    return Box{place.left + left * scale_x, place.top + top * scale_y, place.left + right * scale_x,
               place.top + bottom * scale_y};
  };
  const int first_column = static_cast<int>((visible.left - place.left) / scale_x) / tile_side;
  const int first_row = static_cast<int>((visible.top - place.top) / scale_y) / tile_side;

  list.AddCallback(blend_premultiplied, nullptr);
  for (int y = first_row * tile_side; y < image.height(); y += tile_side) {
    if (place.top + y * scale_y >= visible.bottom) break;
    for (int x = first_column * tile_side; x < image.width(); x += tile_side) {
      const Box own = box_of(x, y, x + tile_side, y + tile_side).within(visible);
      if (own.left >= visible.right) break;
      const int left = std::max(x - rim, 0);
      const int top = std::max(y - rim, 0);
      const int right = std::min(x + tile_side + rim, image.width());
      const int bottom = std::min(y + tile_side + rim, image.height());
      const Tile& tile = tile_for({layer, level, x, y}, picture,
                                  image.view().region(left, top, right - left, bottom - top));
      draw_texture(list, tile.texture, box_of(left, top, right, bottom), own);
    }
  }
  list.AddCallback(ImDrawCallback_ResetRenderState, nullptr);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace viewer
