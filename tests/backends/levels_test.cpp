// Numbers mean what they say, whatever type a step holds them in.

#include <algorithm>

#include <fmt/format.h>

#include "support/backend.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"

namespace test {
namespace {

using Levels16 = std::vector<std::uint16_t>;

pf::Image black_and_white_edge() {
  return image_of(4, 1, pf::gray8, Bytes{0, 0, 255, 255});
}

class Levels : public BackendTest {};

TEST_P(Levels, AnEdgeOfEightBitsIsWhiteAt255) {
  const pf::Image edge = black_and_white_edge();
  EXPECT_EQ(samples_of<std::int16_t>(apply("sobel", edge)),
            (std::vector<std::int16_t>{0, 1020, 1020, 0}));
  EXPECT_EQ(samples_of(apply("sobel | convert(u8)", edge)), (Bytes{0, 255, 255, 0}));
  EXPECT_EQ(samples_of(apply("convert(u8)", apply("sobel", edge))), (Bytes{0, 255, 255, 0}));
  EXPECT_EQ(samples_of(apply("scharr | threshold(50%) | convert(u8)", edge)),
            (Bytes{0, 255, 255, 0}));
  EXPECT_EQ(samples_of(apply("laplacian | convert(u8)", edge)), (Bytes{0, 255, 0, 0}));
  EXPECT_EQ(samples_of<float>(apply("sobel | convert(f32)", edge)),
            (std::vector<float>{0, 4, 4, 0}));
}

TEST_P(Levels, AnEdgeKeepsItsLevelsAsASecondPictureInAHistogramAndBesideAlpha) {
  const pf::Image edge = black_and_white_edge();
  const pf::Image slopes = apply("sobel", edge);
  const pf::Image black(4, 1, pf::gray8);
  EXPECT_EQ(samples_of(apply("add($e)", black, {.inputs = {{"e", slopes}}})),
            (Bytes{0, 255, 255, 0}));
  EXPECT_EQ(samples_of(apply("add($e)", black, {.inputs = {{"e", slopes.view()}}})),
            (Bytes{0, 8, 8, 0}));
  EXPECT_EQ(measure("sobel | histogram(2)", edge), (std::vector<double>{2, 2}));
  for (const char* const border : {"color=[255, 255]", "border=constant, value=100%"}) {
    const std::string text =
        fmt::format("sobel | pad(1, {}) | crop(0, 0, 1, 1) | convert(u8)", border);
    EXPECT_EQ(samples_of(apply(text, store_as(pf::graya8, edge))), (Bytes{255, 255})) << border;
  }
}

TEST_P(Levels, LightPastWhiteKeepsItsHueInAVideo) {
  const pf::Image red = image_of(2, 1, pf::rgb8, Bytes{0, 0, 0, 255, 0, 0});
  pf::Image direct(2, 1, {pf::Channels::yuv420_bt709, pf::Sample::u8});
  pf::Image converted = direct;
  run(pf::Pipeline::parse("sobel"), red, direct);
  run(pf::Pipeline::parse("sobel | convert(u8)"), red, converted);
  EXPECT_EQ(samples_of(direct), samples_of(converted));
}

TEST_P(Levels, AGainMayPassOne) {
  const pf::Image gain = flat_image(1, 1, pf::gray32f, 1.5F);
  const pf::Image level = flat_image<std::uint16_t>(1, 1, pf::gray16, 1000);
  EXPECT_EQ(samples_of<std::uint16_t>(apply("multiply($g)", level, {.inputs = {{"g", gain}}})),
            Levels16{1500});
  const pf::Image dark = flat_image(1, 1, pf::gray32f, -0.2F);
  EXPECT_EQ(samples_of(apply("add($d)", flat_image<std::uint8_t>(1, 1, pf::gray8, 100),
                             {.inputs = {{"d", dark}}})),
            Bytes{49});
}

TEST_P(Levels, AProductOfSixteenBitsIsRoundedCorrectly) {
  Random random(22);
  const pf::Image first = noise(random, 256, 128, pf::gray16);
  const pf::Image second = noise(random, 256, 128, pf::gray16);
  Levels16 exact = samples_of<std::uint16_t>(first);
  const Levels16 factors = samples_of<std::uint16_t>(second);
  for (std::size_t i = 0; i < exact.size(); ++i)
    exact[i] = (std::uint64_t{2} * exact[i] * factors[i] + 65535) / (2 * 65535);
  EXPECT_EQ(samples_of<std::uint16_t>(apply("multiply($b)", first, {.inputs = {{"b", second}}})),
            exact);
}

TEST_P(Levels, WholeWeightsGiveExactSums) {
  Random random(23);
  Levels16 row(300);
  for (std::uint16_t& level : row) level = between(random, 60000, 60003);
  const pf::Image image = image_of(300, 1, pf::gray16, row);
  for (const int weight : {100, 10000, 1000000}) {
    Levels16 exact;
    for (std::size_t x = 0; x < row.size(); ++x) {
      const std::int64_t left = row[x == 0 ? 0 : x - 1];
      exact.push_back(
          std::clamp<std::int64_t>((weight + 1) * left - std::int64_t{weight} * row[x], 0, 65535));
    }
    const std::string text =
        fmt::format("convolve([{}, -{}, 0], border=replicate)", weight + 1, weight);
    EXPECT_EQ(samples_of<std::uint16_t>(apply(text, image)), exact) << text;
  }
  EXPECT_EQ(samples_of<std::uint16_t>(apply("convolve([10001, -10000, 0], scale=0.5)",
                                            flat_image<std::uint16_t>(1, 1, pf::gray16, 60002))),
            Levels16{30001});
}

TEST_P(Levels, AGradientKeepsAnOpaquePictureOpaque) {
  const pf::Image edge = store_as(pf::graya8, black_and_white_edge());
  EXPECT_EQ(samples_of(apply("morph_gradient(1)", edge)),
            (Bytes{0, 255, 255, 255, 255, 255, 0, 255}));
}

TEST_P(Levels, AMaskClearsTheColourThatItWhollyHides) {
  const pf::Image matte = image_of(2, 1, pf::gray8, Bytes{0, 1});
  const pf::Image secret = flat_image<std::uint8_t>(2, 1, pf::rgb8, 200);
  EXPECT_EQ(samples_of(apply("mask($m)", secret, {.inputs = {{"m", matte}}})),
            (Bytes{0, 0, 0, 0, 200, 200, 200, 1}));
}

TEST_P(Levels, ATurnedPicturesCornersAreEmptyOrOfTheColourGiven) {
  const auto corner = [](const char* text, pf::Format format) {
    const pf::Image result = apply(text, flat_image<std::uint8_t>(40, 40, format, 200));
    Bytes bytes = samples_of(result);
    bytes.resize(pixel_bytes(result.format()));
    return bytes;
  };
  EXPECT_EQ(corner("rotate(45)", pf::rgb8), (Bytes{0, 0, 0}));
  EXPECT_EQ(corner("rotate(45)", pf::rgba8), (Bytes{0, 0, 0, 0}));
  EXPECT_EQ(corner("rotate(45, color=#f80)", pf::bgr8), (Bytes{0, 0x88, 0xff}));
  EXPECT_EQ(corner("rotate(45, filter=cubic, color=#f80)", pf::gray8), (Bytes{0xff, 0x88, 0}));
  EXPECT_EQ(corner("warp_affine([1, 0, 9, 0, 1, 9], filter=nearest, color=#f808)", pf::rgba8),
            (Bytes{0xff, 0x88, 0, 0x88}));
}

TEST_P(Levels, APaletteColoursGray) {
  const pf::Image gray = image_of(2, 1, pf::gray8, Bytes{0, 255});
  EXPECT_EQ(samples_of(apply("lut([[1, 2, 3], [4, 5, 6]])", gray)), (Bytes{1, 2, 3, 4, 5, 6}));
}

TEST_P(Levels, StepsThatOnlyMovePixelsKeepAVideosCodes) {
  const pf::Format format{pf::Channels::yuv420_bt709, pf::Sample::u8};
  // Most of these lie outside the range of RGB.
  const Bytes codes{0, 255, 3, 250, 16, 235, 128, 9, 0, 255, 254, 1};
  pf::Image frame(4, 2, format);
  std::memcpy(frame.data(), codes.data(), codes.size());
  pf::Image result(4, 2, format);
  run(pf::Pipeline::parse("flip"), frame, result);
  EXPECT_EQ(samples_of(result), (Bytes{250, 3, 255, 0, 9, 128, 235, 16, 254, 1, 0, 255}));
  for (const char* const text : {"rotate(90) | transpose | flip", "resize(4, 2, filter=lanczos)",
                                 "resize(8, 2, fit=letterbox) | crop(2, 0, 4, 2)",
                                 "warp_affine([1, 0, 2, 0, 1, 0], 6) | crop(2, 0, 4, 2)"}) {
    run(pf::Pipeline::parse(text), frame, result);
    EXPECT_EQ(samples_of(result), codes) << text;
  }
}

TEST_ON(Levels, all_backends());

TEST(SavedLevels, ATiffKeepsTheLevelsAndTheirWhite) {
  const pf::Image edges =
      decoded(encoded(pf::sobel()(black_and_white_edge()), pf::FileFormat::tiff));
  EXPECT_EQ(samples_of<std::int16_t>(edges), (std::vector<std::int16_t>{0, 1020, 1020, 0}));
  EXPECT_EQ(samples_of(pf::convert(pf::Sample::u8)(edges)), (Bytes{0, 255, 255, 0}));
}

TEST(Tiles, AStepThatKeepsAlphaBesideItsFiltersNeedsOnlyNearbyPixels) {
  for (const char* const text : {"morph_gradient(1)", "sobel", "add(sobel)"})
    EXPECT_GE(pf::Pipeline::parse(text).halo(pf::rgba8).y, 1) << text;
}

TEST(SavedLevels, AnEdgeShowsInAFileOfEightBits) {
  const pf::Image edges = pf::Pipeline::parse("sobel")(black_and_white_edge());
  EXPECT_EQ(samples_of(decoded(encoded(edges, pf::FileFormat::bmp))), (Bytes{0, 255, 255, 0}));
  EXPECT_GT(samples_of(decoded(encoded(edges, pf::FileFormat::jpeg)))[1], 200);
}

}  // namespace
}  // namespace test
