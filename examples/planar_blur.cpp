// Copies a picture into separate planes, times an 11x11 box blur on them, and saves the result over
// the input:
// planar_blur picture.tga [auto|cpu|cuda]

#include <cstdint>
#include <iostream>
#include <vector>

#include <pixfuse/pixfuse.hpp>

namespace pf = pixfuse;

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) throw std::invalid_argument("usage: planar_blur FILE [DEVICE]");
  const pf::Image image = pf::load(argv[1]);

  const std::size_t size = std::size_t{1} * image.width() * image.height();
  std::vector<std::uint8_t> samples(size * pixel_bytes(image.format()));
  pf::View planes{image.width(), image.height(), image.format(), pf::Layout::planar};
  const std::size_t plane_bytes = size * sample_bytes(image.format().sample);
  for (int c = 0; c < channel_count(image.format()); ++c)
    planes.planes.at(c) = {&samples[c * plane_bytes], plane_bytes};
  pf::copy().run(image, planes);

  pf::Timing timing;
  const pf::Device device = pf::Device::parse(argc > 2 ? argv[2] : "auto");
  pf::box_blur(5).run(planes, planes, {.device = device, .timing = &timing});
  pf::save(planes, argv[1]);
  std::cout << timing.compute_ms << " ms on " << timing.device << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
