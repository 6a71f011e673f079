// Draws the gallery's scene. It uses only integer arithmetic, so that every machine draws the same
// pixels.

#include "scene.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <vector>

#include <pixfuse/pixfuse.hpp>

namespace {

// The scene is drawn at twice its size and then halved, which smooths its edges.
constexpr int drawn_width = 320;
constexpr int drawn_height = 200;

using Rgb = std::array<int, 3>;

bool is_in_disk(int x, int y, int radius) {
  return x * x + y * y < radius * radius;
}

bool is_between(int value, int first, int end) {
  return value >= first && value < end;
}

std::optional<Rgb> balloon_at(int x, int y) {
  constexpr std::array<Rgb, 6> stripes{{{225, 45, 50},
                                        {245, 150, 30},
                                        {245, 225, 60},
                                        {50, 180, 80},
                                        {40, 110, 225},
                                        {150, 60, 190}}};
  if (is_in_disk(x, y, 36)) return stripes[(x + 36) / 12];
  if (is_between(y, 48, 60) && is_between(x, -8, 8)) return Rgb{110, 65, 30};
  if (is_between(y, 28, 48) && std::abs(2 * std::abs(x) + y - 62) < 2) return Rgb{30, 25, 25};
  return {};
}

std::optional<Rgb> house_at(int x, int y) {
  if (is_between(y, -34, 0) && 3 * std::abs(x) < 4 * (y + 34)) return Rgb{170, 50, 40};
  if (!is_between(y, 0, 46) || !is_between(x, -36, 36)) return {};
  if (is_between(x, 8, 26) && y >= 14) return Rgb{25, 85, 95};
  const bool is_bar = is_between(x, -16, -14) || is_between(y, 20, 22);
  if (is_between(x, -26, -4) && is_between(y, 10, 32) && !is_bar) return Rgb{25, 30, 55};
  return Rgb{235, 222, 195};
}

Rgb color_at(int x, int y) {
  if (const auto color = balloon_at(x - 66, y - 50)) return *color;
  if (const auto color = house_at(x - 240, y - 134)) return *color;
  const bool is_fence = x % 12 < 4 ? is_between(y, 160, 186) : is_between(y, 168, 170);
  if (x < 172 && is_fence) return {245, 245, 240};
  const int speck = (x / 2 * 37 + (y / 2) * (y / 2) * 11) % 173;
  const int row = y / 2;
  if (y > 140 + (x - 100) * (x - 100) / 1500) {
    if (speck < 3) return {15, 30, 15};
    return {190 - 3 * row / 2, 270 - 3 * row / 2, 50};
  }
  if (y > 64 + std::abs(x - 160)) return y < 84 + x % 12 ? Rgb{240, 240, 250} : Rgb{95, 90, 125};
  if (y > 104 + std::abs(x - 40) / 2) return {125, 115, 150};
  if (is_in_disk(x - 268, y - 48, 22)) return {255, 240, 170};
  if (y < 60 && speck < 2) return {255, 255, 255};
  return {std::min(25 + 3 * row, 255), 55 + 2 * row, 150 + row / 3};
}

}  // namespace

pixfuse::Image draw_scene() {
  std::vector<std::uint8_t> samples;
  for (int y = 0; y < drawn_height; ++y) {
    for (int x = 0; x < drawn_width; ++x) {
      for (const int level : color_at(x, y)) samples.push_back(static_cast<std::uint8_t>(level));
    }
  }
  return pixfuse::Pipeline::parse("resize(scale=0.5, filter=area)")(pixfuse::host_view(
      samples.data(), samples.size(), drawn_width, drawn_height, 0, pixfuse::rgb8));
}
