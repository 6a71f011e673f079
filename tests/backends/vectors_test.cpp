// Tests the CPU's SIMD versions of the shared arithmetic, at the values where they could differ
// from the scalar ones.

#include <cmath>
#include <limits>

#include "support/backend.hpp"

namespace test {
namespace {

class Vectors : public BackendTest {
 protected:
  Random random{8};

  // Noise whose columns are in turn opaque, nearly hidden, hidden, and of any alpha.
  template <class T>
  pf::Image veiled_noise(pf::Format format) {
    constexpr int width = 91;
    constexpr int height = 23;
    const int slots = channel_count(format);
    std::vector<T> samples = samples_of<T>(noise(random, width, height, format));
    for (int pixel = 0; pixel < width * height; ++pixel) {
      T& alpha = samples[pixel * slots + (format.channels == pf::Channels::argb ? 0 : slots - 1)];
      const std::array<int, 4> choices{std::numeric_limits<T>::max(), between(random, 0, 1), 0,
                                       alpha};
      alpha = static_cast<T>(choices[pixel % width / 23]);
    }
    return image_of(width, height, format, samples);
  }
};

TEST_P(Vectors, AveragesAreWeightedByAnyAlpha) {
  for (const pf::Channels channels :
       {pf::Channels::graya, pf::Channels::rgba, pf::Channels::argb}) {
    for (const pf::Image& input : {veiled_noise<std::uint8_t>({channels, pf::Sample::u8}),
                                   veiled_noise<std::uint16_t>({channels, pf::Sample::u16}),
                                   veiled_noise<std::int16_t>({channels, pf::Sample::s16})}) {
      for (const char* const text :
           {"gaussian_blur(0.7)", "gaussian_blur(6)", "resize(150, 31, filter=lanczos)",
            "resize(19, 3, filter=cubic)"})
        EXPECT_TRUE(equals_reference(text, input));
    }
  }
}

TEST_P(Vectors, FloatsRoundAsTheyDoAloneOnEitherSideOfEveryHalf) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  for (const auto& [name, full] : {std::pair{"u8", 255}, {"u16", 65535}, {"s16", 32767}}) {
    std::vector values{NAN, infinity, -infinity, 3e38F, -3e38F, -0.0F, 1e-45F, -1e-45F};
    for (int whole = -full - 3; whole <= full + 1; ++whole) {
      const auto half = static_cast<float>((whole + 0.5) / full);
      values.insert(values.end(),
                    {std::nextafter(half, -infinity), half, std::nextafter(half, infinity)});
    }
    EXPECT_TRUE(
        equals_reference(std::string("convert(") + name + ")",
                         image_of(static_cast<int>(values.size()), 1, pf::gray32f, values)));
  }
}

TEST_P(Vectors, LongRunsMayStartAnywhereInACacheLine) {
  for (const pf::Format format : {pf::gray8, pf::rgb8, pf::rgba8, pf::rgb16, pf::rgb32f}) {
    const pf::Image row = format == pf::rgb32f
                              ? store_as(format, noise(random, 70000, 1, pf::rgb16))
                              : noise(random, 70000, 1, format);
    for (const int left : {0, 1, 4, 16, 20}) {
      const pf::View part = row.view().region(left, 0, 69000, 1);
      for (const char* const text : {"sum", "max", "count_nonzero"})
        EXPECT_EQ(measure(text, part), reference_numbers(pf::Pipeline::parse(text), part)) << text;
      for (const char* const text : {"sepia", "contrast(1.5)"}) {
        const auto pipeline = pf::Pipeline::parse(text);
        const pf::Image expected = reference_result(pipeline, pf::Pipeline()(part));
        pf::Image copy = pf::Pipeline()(row);
        const pf::View place = copy.view().region(left, 0, 69000, 1);
        if (expected.view().format != format) continue;
        run(pipeline, place, place);
        EXPECT_TRUE(same_bytes(samples_of(pf::Pipeline()(place)), samples_of(expected))) << text;
      }
    }
  }
}

TEST_ON(Vectors, cpu_backends());

}  // namespace
}  // namespace test
