#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <pixfuse/pixfuse.hpp>

namespace pf = pixfuse;

namespace test {

using Bytes = std::vector<std::uint8_t>;
using Random = std::mt19937_64;

template <class T>
pf::Image image_of(int width, int height, pf::Format format, const std::vector<T>& samples) {
  pf::Image image(width, height, format);
  if (samples.size() * sizeof(T) != image.size_bytes())
    throw std::logic_error("wrong sample count");
  std::memcpy(image.data(), samples.data(), image.size_bytes());
  return image;
}

template <class T>
pf::Image flat_image(int width, int height, pf::Format format, T value) {
  return image_of(width, height, format,
                  std::vector<T>(std::size_t{1} * width * height * channel_count(format), value));
}

template <class T = std::uint8_t>
std::vector<T> samples_of(const pf::Image& image) {
  const T* const first = static_cast<const T*>(image.data());
  return {first, first + image.size_bytes() / sizeof(T)};
}

/// Every channel order, sample type and kind of alpha.
std::vector<pf::Format> all_formats();
/// `all_formats()`, and the matching formats in f16 and bf16.
std::vector<pf::Format> all_formats_with_halves();

/// A whole number from `low` to `high`.
int between(Random& random, int low, int high);

template <class Items>
auto one_of(Random& random, const Items& items) {
  return items[between(random, 0, static_cast<int>(items.size()) - 1)];
}

/// Noise with plenty of zeros and full scales; for floats, a few infinities, NaNs and denormals.
pf::Image noise(Random& random, int width, int height, pf::Format format);

/// Where a picture's pixels lie in a buffer.
struct Placement {
  bool planar = false;
  int offset_bytes = 0;
  int pixel_gap_bytes = 0;
  int row_gap_bytes = 0;
  int row_multiple_bytes = 1;
  bool bottom_up = false;
  bool mirrored = false;
  bool transposed = false;

  static Placement any(Random& random);

  /// The buffer's size, which ends with the last pixel.
  [[nodiscard]] std::size_t size_bytes(int width, int height, pf::Format format) const;
  [[nodiscard]] pf::View view(void* buffer, int width, int height, pf::Format format,
                              pf::Memory memory) const;
  [[nodiscard]] std::string text() const;
};

}  // namespace test
