// Draws a checkerboard with a kernel of its own, runs a pipeline on it, and checks the result.

#include <cstdint>
#include <iostream>
#include <vector>

#include <pixfuse/cuda.cuh>

namespace pf = pixfuse;

int main() try {
  const int width = 1000;
  const int height = 700;
  const int cell = 64;

  pf::DeviceImage<uchar4> board(width, height, pf::rgba8);
  pf::for_each_pixel(board.pixels(), [=] __device__(uchar4 & pixel, int x, int y) {
    const bool is_red = (x / cell + y / cell) % 2 == 0;
    pixel = is_red ? make_uchar4(255, 0, 0, 255) : make_uchar4(0, 0, 255, 255);
  });

  pf::DeviceImage<std::uint8_t> gray(width, height, pf::gray8);
  (pf::gray() | pf::drop_alpha()).run(board, gray);

  std::vector<std::uint8_t> result(width * height);
  gray.download(pf::host_view(result.data(), result.size(), width, height, 0, pf::gray8));

  // In gray, red becomes 0.299 * 255 = 76, and blue becomes 0.114 * 255 = 29.
  int wrong = 0;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      wrong += result[y * width + x] != ((x / cell + y / cell) % 2 == 0 ? 76 : 29);
    }
  }
  std::cout << wrong << " of " << result.size() << " pixels are wrong\n";
  return wrong == 0 ? 0 : 1;
} catch (const pf::Error& error) {
  const bool lacks_gpu = error.code() == pf::ErrorCode::device_unavailable;
  std::cerr << (lacks_gpu ? "skipped: " : "") << error.what() << '\n';
  return lacks_gpu ? 77 : 1;
}
