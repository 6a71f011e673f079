// Known values of the operators. tests/peers compares them with other libraries.

#include <cmath>
#include <limits>

#include "support/expect.hpp"
#include "support/pictures.hpp"

namespace test {
namespace {

template <class T = std::uint8_t>
std::vector<T> result_of(std::string_view text, const pf::View& input = {},
                         const pf::RunOptions& options = {}) {
  return samples_of<T>(pf::Pipeline::parse(text)(input, options));
}

pf::Image row_of(pf::Format format, const Bytes& samples) {
  return image_of(static_cast<int>(samples.size()) / channel_count(format), 1, format, samples);
}

TEST(Sources, MakeTheirPicturesWithoutAnInput) {
  const pf::Image board = pf::checkerboard(3, 4, 2).generate();
  EXPECT_EQ(board.format(), pf::rgb8);
  EXPECT_EQ(result_of("gray", board), (Bytes{0, 0, 255, 0, 0, 255, 255, 255, 0, 255, 255, 0}));
  EXPECT_EQ(result_of<std::uint16_t>("canvas(1, 1, #ff800000, sample=u16)"),
            (std::vector<std::uint16_t>{65535, 0x8080, 0, 0}));
  EXPECT_EQ(result_of("gradient(1, 4, direction=vertical) | gray"), (Bytes{0, 85, 170, 255}));
  EXPECT_EQ(result_of("gradient(3, 1, red, transparent)"),
            (Bytes{255, 0, 0, 255, 255, 0, 0, 128, 0, 0, 0, 0}));
  EXPECT_EQ(result_of("gradient | gray", pf::Image(2, 1, pf::gray16)), (Bytes{0, 255}));
  EXPECT_TRUE(refuses([] { return pf::gray().generate(); }, pf::ErrorCode::invalid_pipeline,
                      {"needs an input"}));
  EXPECT_TRUE(refuses([] { pf::canvas(3, 4).generate_into(pf::Image(4, 3, pf::rgb8)); },
                      pf::ErrorCode::invalid_argument, {"it is 4x3", "result is 3x4"}));
}

TEST(Sources, NoiseIsUniformAndDependsOnSeedAndPositionAlone) {
  const pf::Image large = pf::noise(512, 512, 7).generate();
  EXPECT_EQ(result_of("noise(5, 3, 7)"), samples_of(pf::Image(large.view().region(0, 0, 5, 3))));
  EXPECT_NE(result_of("noise(5, 3, 7)"), result_of("noise(5, 3, 8)"));
  for (const double count : pf::histogram().measure(large)) EXPECT_NEAR(count, 1024, 160);
  // The product of independent samples has a mean of a quarter.
  for (const double mean :
       pf::Pipeline::parse("map(r = r * g, g = g * g[1, 0], b = b * b[0, 1]) | mean")
           .measure(large))
    EXPECT_NEAR(mean, 63.75, 0.6);
}

TEST(Tone, ValuesAreInTheSamplesUnitsAndFloatsAreNotClamped) {
  const pf::Image row = row_of(pf::gray8, {0, 64, 128, 255});
  EXPECT_EQ(result_of("brightness(2, offset=1)", row), (Bytes{1, 129, 255, 255}));
  EXPECT_EQ(result_of("gamma(2)", row), (Bytes{0, 128, 181, 255}));
  EXPECT_EQ(result_of("levels(64, 192, out_white=100)", row), (Bytes{0, 0, 50, 100}));
  EXPECT_EQ(result_of("posterize(3)", row), (Bytes{0, 128, 128, 255}));
  EXPECT_EQ(result_of("lut([255, 0])", row), (Bytes{255, 191, 127, 0}));
  EXPECT_EQ(result_of("lut([100%, $a, 10])", row, {.numbers = {{"a", 55}}}),
            (Bytes{255, 155, 55, 10}));
  EXPECT_EQ(result_of("threshold(64.5, trunc)", row), (Bytes{0, 64, 64, 64}));
  const pf::Image floats = image_of(2, 1, pf::gray32f, std::vector{-0.25F, 4.0F});
  EXPECT_EQ(result_of<float>("gamma(2) | contrast(2)", floats), (std::vector{-1.5F, 3.5F}));
  EXPECT_EQ(result_of<float>("auto_contrast", floats), (std::vector{0.0F, 1.0F}));
  const auto refused = pf::ErrorCode::invalid_pipeline;
  EXPECT_TRUE(
      refuses([&] { return result_of("levels(255, 100%)", row); }, refused, {"must differ"}));
  EXPECT_TRUE(refuses([&] { return result_of("clahe(tiles=17)", floats); }, refused, {"1 to 16"}));
  EXPECT_TRUE(refuses([&] { return result_of("from_hsv", row); }, pf::ErrorCode::format_mismatch,
                      {"gray8", "three channels"}));
}

TEST(Tone, AFlatPictureIsNotStretched) {
  for (const char* const text : {"equalize", "auto_contrast"})
    EXPECT_EQ(result_of(text, row_of(pf::gray8, {9, 9})), (Bytes{9, 9}));
  EXPECT_EQ(result_of<float>("auto_contrast", flat_image(2, 1, pf::gray32f, 7.0F)),
            (std::vector{7.0F, 7.0F}));
}

TEST(Color, EachSpaceComesBackFromFloats) {
  Random random(2);
  const pf::Image image = noise(random, 99, 99, pf::rgb8);
  for (const std::string space : {"linear", "hsv", "lab", "ycbcr", "ycbcr(bt709, limited)"})
    EXPECT_EQ(result_of(std::string("convert(f32) | to_")
                            .append(space)
                            .append(" | from_")
                            .append(space)
                            .append(" | convert(u8)"),
                        image),
              samples_of(image))
        << space;
  EXPECT_EQ(result_of("hue(120) | hue(240)", image), samples_of(image));
  EXPECT_EQ(result_of("hue(120)", row_of(pf::bgr8, {0, 0, 255})), (Bytes{0, 255, 0}));
}

TEST(Alpha, PremultiplyingLastsIntoAStraightViewAndHappensOnce) {
  const pf::Image straight = row_of(pf::rgba8, {200, 100, 50, 128});
  const Bytes multiplied{100, 50, 25, 128};
  EXPECT_EQ(pf::premultiply().output_format(pf::rgba8), premultiplied(pf::rgba8));
  for (const pf::Format format : {pf::rgba8, premultiplied(pf::rgba8)}) {
    pf::Image stored(1, 1, format);
    (pf::premultiply() | pf::premultiply()).run(straight, stored);
    EXPECT_EQ(samples_of(stored), multiplied);
    EXPECT_EQ(result_of("unpremultiply", stored), (Bytes{199, 100, 50, 128}));
  }
  EXPECT_EQ(result_of("flatten", straight), (Bytes{227, 177, 152}));
  EXPECT_EQ(result_of("premultiply | flatten(blue)", straight), (Bytes{100, 50, 152}));
}

TEST(Alpha, FlatteningOnWhiteIsExactIn16Bits) {
  Random random(4);
  const pf::Image image = noise(random, 200, 200, pf::graya16);
  const std::vector given = samples_of<std::uint16_t>(image);
  const std::vector flat = result_of<std::uint16_t>("flatten", image);
  for (std::size_t i = 0; i < flat.size(); ++i)
    ASSERT_EQ(flat[i], 65535 - ((65535U - given[2 * i]) * given[2 * i + 1] + 32767) / 65535);
}

TEST(Normalize, GivesPlanesRedFirst) {
  const pf::Image bgr = row_of(pf::bgr8, {0, 51, 255, 255, 0, 0});
  const pf::Image tensor = pf::normalize({0.5, 0, 0}, {0.5, 1, 0.25})(bgr);
  EXPECT_EQ(tensor.layout(), pf::Layout::planar);
  EXPECT_EQ(samples_of<float>(tensor), (std::vector<float>{1, -1, 0.2F, 0, 0, 4}));
  EXPECT_EQ(samples_of<float>(pf::Image(tensor)), samples_of<float>(tensor));
  using Bits = std::vector<std::uint16_t>;
  EXPECT_EQ(result_of<std::uint16_t>("normalize(sample=f16)", bgr),
            (Bits{0x3c00, 0, 0x3266, 0, 0, 0x3c00}));
  EXPECT_EQ(result_of<std::uint16_t>("normalize(sample=bf16)", bgr),
            (Bits{0x3f80, 0, 0x3e4d, 0, 0, 0x3f80}));
  EXPECT_TRUE(refuses([&] { return result_of("normalize(0, 0)", bgr); },
                      pf::ErrorCode::invalid_pipeline, {"above 0"}));
}

TEST(TwoPictures, CombineAcrossFormats) {
  const pf::Image own = row_of(pf::rgb8, {200, 100, 0});
  const pf::Image other = flat_image<std::uint16_t>(1, 1, pf::gray16, 102 * 257);
  const pf::RunOptions options{.inputs = {{"other", other}}};
  EXPECT_EQ(result_of("add($other)", own, options), (Bytes{255, 202, 102}));
  EXPECT_EQ(result_of("subtract($other)", own, options), (Bytes{98, 0, 0}));
  EXPECT_EQ(result_of("multiply($other | invert)", own, options), (Bytes{120, 60, 0}));
  EXPECT_EQ(result_of("blend($other, 0.25)", own, options), (Bytes{176, 101, 26}));
  EXPECT_EQ(result_of("mask($other)", own, options), (Bytes{200, 100, 0, 102}));
  EXPECT_EQ(result_of("merge(g=$other, b=channel(r))", own, options), (Bytes{200, 102, 200}));
  EXPECT_EQ(result_of("blend(canvas(color=#00ff0000))", own), (Bytes{200, 100, 0, 128}));
  EXPECT_EQ(result_of("composite(canvas(2, 9, white), -1, -3, opacity=0.2) | gray",
                      pf::Image(3, 1, pf::gray8)),
            (Bytes{51, 0, 0}));
  EXPECT_NEAR(pf::psnr(pf::brightness(1, 5)).measure(own)[0], 20 * std::log10(51.0), 1e-12);
  EXPECT_EQ(pf::psnr(pf::copy()).measure(own)[0], std::numeric_limits<double>::infinity());
}

TEST(TwoPictures, ASizeMismatchGivesBothSizes) {
  const pf::Image own(4, 3, pf::rgb8);
  const pf::Image other(5, 2, pf::rgb8);
  for (const std::string name :
       {"add", "subtract", "multiply", "difference", "blend", "mask", "merge", "psnr"}) {
    for (const char* const picture : {"($other | box_blur(1))", "(canvas(5, 2))"}) {
      const auto pipeline = pf::Pipeline::parse(name + picture);
      EXPECT_TRUE(refuses(
          [&] {
            pipeline.prepare(own, {}, {.inputs = {{"other", other}}});
          },
          pf::ErrorCode::invalid_argument, {"5x2", "4x3"}))
          << name;
    }
  }
}

}  // namespace
}  // namespace test
