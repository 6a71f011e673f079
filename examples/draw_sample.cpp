// Draws the sample picture in a std::vector, and saves it through a view: draw_sample sample.png

#include <array>
#include <cstdint>
#include <iostream>
#include <vector>

#include <pixfuse/pixfuse.hpp>

namespace pf = pixfuse;

namespace {

constexpr int width = 320;
constexpr int height = 200;

using Rgb = std::array<std::uint8_t, 3>;

// Three overlapping lights above a checked floor.
Rgb color_at(int x, int y) {
  if (y >= 160) return (x / 20 + y / 20) % 2 == 0 ? Rgb{20, 20, 20} : Rgb{235, 235, 235};
  const auto light = [=](int centre_x, int centre_y) -> std::uint8_t {
    const bool is_lit = (x - centre_x) * (x - centre_x) + (y - centre_y) * (y - centre_y) < 48 * 48;
    return is_lit ? 250 : 20 + y / 3;
  };
  return {light(160, 58), light(130, 102), light(190, 102)};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: draw_sample OUTPUT\n";
    return 2;
  }
  std::vector<Rgb> pixels;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) pixels.push_back(color_at(x, y));
  }
  try {
    pf::save(pf::host_view(pixels.data(), pixels.size() * sizeof(Rgb), width, height, 0, pf::rgb8),
             argv[1]);
  } catch (const pf::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
