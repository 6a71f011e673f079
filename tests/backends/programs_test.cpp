// The instructions and stages that go beyond one pixel's integers, against the reference.

#include <bit>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "support/backend.hpp"
#include "support/files.hpp"

namespace test {
namespace {

class PixelPrograms : public BackendTest {
 protected:
  static pf::Image every_16_bits(pf::Sample sample) {
    std::vector<std::uint16_t> bits(1 << 16);
    std::iota(bits.begin(), bits.end(), 0);
    return image_of(256, 256, {pf::Channels::gray, sample}, bits);
  }

  // Returns a picture of every pair of special floats, followed by random bit patterns.
  pf::Image odd_floats() {
    using FloatLimits = std::numeric_limits<float>;
    const std::vector<float> odd{0,
                                 -0.0F,
                                 1,
                                 -1,
                                 0.5F,
                                 2,
                                 -3,
                                 1e-40F,
                                 1e30F,
                                 65520,
                                 6e-8F,
                                 0.49999997F,
                                 FloatLimits::max(),
                                 FloatLimits::infinity(),
                                 -FloatLimits::infinity(),
                                 -FloatLimits::quiet_NaN()};
    std::vector<float> samples;
    for (const float a : odd) {
      for (const float b : odd) samples.insert(samples.end(), {a, b, one_of(random, odd)});
    }
    while (samples.size() < 3 * 4096) {
      const auto bits = static_cast<std::uint32_t>(random());
      samples.push_back(samples.size() < 3 * 2048 ? std::bit_cast<float>(bits)
                                                  : static_cast<float>(bits) / 5e8F - 4);
    }
    return image_of(256, 16, pf::rgb32f, samples);
  }

  Random random{5};
};

TEST_P(PixelPrograms, EveryFunctionGivesTheSameBitsForAnyFloats) {
  for (const char* const text :
       {"map(r = r / g, g = min(r, g), b = max(r, g), a = r * g + b)",
        "map(r = r^g, g = exp(r), b = log(g), a = sqrt(b))",
        "map(r = sin(r), g = cos(g), b = atan2(r, g), a = noise(r, g, b))",
        "map(r = r ? g : b, g = (r<g) + 2*(r<=g) + 4*(r==g), b = round(b), a = abs(r) % g)",
        "convert(f16)", "convert(bf16)", "convert(s16)", "map(v / 255) | convert(u8)",
        "map(v[r, g] + sample(g, b), border=reflect101)"}) {
    EXPECT_TRUE(equals_reference(text, odd_floats()));
  }
}

TEST_P(PixelPrograms, EverySampleBecomesTheSameFloat) {
  EXPECT_TRUE(
      equals_reference("convert(f32)", pf::Pipeline::parse("gradient(256, 1) | gray").generate()));
  for (const pf::Sample sample :
       {pf::Sample::u16, pf::Sample::s16, pf::Sample::f16, pf::Sample::bf16})
    EXPECT_TRUE(equals_reference("convert(f32)", every_16_bits(sample)));
}

TEST_P(PixelPrograms, AlgorithmsWithLookupsAndTablesAroundThem) {
  const pf::Image image = noise(random, 300, 21, pf::rgb8);
  for (const char* const text :
       {"brightness(1.1) | gamma(2.2) | invert | posterize(50) | solarize",
        "map(r=r^2, g=1-g/2, b=b/3) | sepia | map(r=r^3, g=g/2, b=2*b) | hue(9) | gamma(2)",
        "gamma(2) | box_blur(2) | map(v * x / width) | colormap",
        "gamma(2) | box_blur(30) | map(v * y / height)",
        "convert(f32) | colormap | box_blur(2) | map(v + x - y)", "gamma(2) | histogram",
        "map(v * x / width) | mean"}) {
    EXPECT_TRUE(equals_reference(text, image));
  }
}

TEST_P(PixelPrograms, AVeryLongOneIsCalledForEachPixel) {
  std::string text = "gray | map(v[1, 0] + $t";
  for (int i = 1; i < 50; ++i) text += fmt::format(" + sin(x * {} + v) / 99", i);
  EXPECT_TRUE(equals_reference(text + ") | gamma(2)", noise(random, 131, 3, pf::gray8),
                               {.numbers = {{"t", 0.1}}}));
}

TEST_P(PixelPrograms, AlgorithmsThatMakeTables) {
  for (const char* const text : {"equalize", "otsu", "auto_contrast(3%)", "clahe(2, 4)",
                                 "psnr(invert)", "equalize | lut([0, 99, 255])"}) {
    for (const pf::Format format : {pf::rgb8, pf::gray16}) {
      EXPECT_TRUE(equals_reference(text, noise(random, 167, 30, format)));
      EXPECT_TRUE(equals_reference(text, pf::Image(2, 1, format)));
    }
  }
  EXPECT_TRUE(equals_reference("auto_contrast", odd_floats()));
}

TEST_P(PixelPrograms, ALatticeIsReadFromItsFile) {
  const TemporaryFolder folder;
  std::string text = "LUT_1D_SIZE 2\nLUT_3D_SIZE 5\n0.1 0 0\n1 0.9 1\n";
  for (int i = 0; i < 3 * 125; ++i)
    text += fmt::format("{}{}", between(random, 0, 99) / 99.0, i % 3 == 2 ? '\n' : ' ');
  write_text(folder / "a.cube", text);
  EXPECT_TRUE(equals_reference(fmt::format("lut('{}')", folder / "a.cube"),
                               noise(random, 99, 9, pf::bgra8)));
  EXPECT_TRUE(equals_reference(fmt::format("lut('{}', interpolation=trilinear)", folder / "a.cube"),
                               odd_floats()));
}

TEST_P(PixelPrograms, ManyPicturesMeetAndOneIsTheOutput) {
  std::vector<pf::Image> images;
  pf::RunOptions options;
  std::string text = "merge($p0, $p1 | add($p2) | subtract($p3), $p4, $p5)";
  images.reserve(12);
  for (int i = 0; i < 12; ++i) {
    options.inputs[fmt::format("p{}", i)] =
        images.emplace_back(noise(random, 70, 9, i % 2 == 0 ? pf::rgba8 : pf::gray16)).view();
    text += fmt::format(" | blend($p{}, 0.2)", i);
  }
  const pf::Image input = noise(random, 70, 9, pf::rgb8);
  const auto pipeline = pf::Pipeline::parse(text + " | composite($p0, 1, 1)");
  const Bytes expected = samples_of(reference_result(pipeline, input, options));
  const Buffer first(samples_of(images[0]), home());
  pf::View& output = options.inputs["p0"];
  output.planes[0].data = first.data();
  output.memory = home();
  run(pipeline, input, output, options);
  EXPECT_TRUE(same_bytes(first.read(), expected));
}

TEST_P(PixelPrograms, AMapReadsFourSecondPicturesAfterALongChain) {
  std::vector<pf::Image> images;
  pf::RunOptions options;
  std::string text;
  images.reserve(11);
  for (int i = 0; i < 11; ++i) {
    const std::array formats{pf::rgba8, pf::gray16, pf::rgb32f};
    options.inputs[fmt::format("p{}", i)] =
        images.emplace_back(noise(random, 70, 9, formats.at(i % 3))).view();
    if (i >= 4) text += fmt::format("blend($p{}, 0.2) | ", i);
  }
  text += "map(v * $p0.a - $p1.v[1, -1] + $p2.g * $p3.sample(y * 1.5, x / 9), border=reflect)";
  EXPECT_TRUE(equals_reference(text, noise(random, 70, 9, pf::rgb8), options));
}

TEST_P(PixelPrograms, AFlatFieldIsMeasuredAndDividedBy) {
  const pf::Image flat = noise(random, 70, 9, pf::rgb16);
  for (const char* const text : {"divide($flat, mean)", "divide(box_blur(2), mean)"})
    EXPECT_TRUE(
        equals_reference(text, noise(random, 70, 9, pf::rgb8), {.inputs = {{"flat", flat}}}));
}

TEST_P(PixelPrograms, ThreadsAndStripsKeepPositionsRight) {
  const pf::Image image = noise(random, 700, is_cuda() && gpu_is_fake() ? 9 : 420, pf::rgb8);
  EXPECT_TRUE(
      equals_reference("map(v + y / height) | box_blur(1, border=wrap) | map(v - x / 900) | "
                       "box_blur(2, border=wrap) | subtract(map(v[0, 5] / 2))",
                       image, {.threads = 3}));
}

TEST_P(PixelPrograms, VideoFramesGoInAndOut) {
  using enum pf::Channels;
  for (const auto& [format, layout] :
       {std::pair{pf::Format{yuv420_bt709}, pf::Layout::interleaved},
        {{yuv420_bt601_full}, pf::Layout::planar},
        {{yuv420_bt709, pf::Sample::u10}, pf::Layout::interleaved}}) {
    for (const int width : {1, 67, 600}) {
      const pf::Image picture = noise(random, width, 5, pf::rgb16);
      pf::Image expected(width, 5, format, pf::cpu(), layout);
      run_reference(pf::copy(), picture, expected);
      pf::Image frame(width, 5, format, pf::cpu(), layout);
      run(pf::copy(), picture, frame);
      EXPECT_TRUE(same_bytes(samples_of(frame), samples_of(expected)));
      EXPECT_TRUE(equals_reference("copy", frame));
      if (width != 600) continue;
      frame = frame.to(is_cuda() ? pf::cuda() : pf::cpu());
      run(pf::invert(), frame, frame);
      run_reference(pf::invert(), expected, expected);
      EXPECT_TRUE(same_bytes(samples_of(frame.to(pf::cpu())), samples_of(expected)));
    }
  }
}

TEST_ON(PixelPrograms, tuned_backends());

}  // namespace
}  // namespace test
