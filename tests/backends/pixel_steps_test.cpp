#include <cfenv>
#include <cmath>

#include "support/backend.hpp"

namespace test {
namespace {

using PixelSteps = BackendTest;
using Words = std::vector<std::uint16_t>;
using Shorts = std::vector<std::int16_t>;
using Floats = std::vector<float>;

TEST_P(PixelSteps, GrayFollowsItsFormulasOnEveryLevelOfEachPair) {
  Bytes in;
  for (int i = 0; i < 65536; ++i) {
    for (const int level : {i, i >> 8, i * 77 + (i >> 8) * 13}) in.push_back(level & 255);
  }
  const pf::Image image = image_of(256, 256, pf::rgb8, in);
  const Bytes bt601 = samples_of(apply("gray", image));
  const Bytes bt709 = samples_of(apply("gray(bt709)", image));
  const Bytes average = samples_of(apply("gray(average)", image));
  for (std::size_t i = 0; i < bt601.size(); ++i) {
    const int r = in[3 * i];
    const int g = in[3 * i + 1];
    const int b = in[3 * i + 2];
    ASSERT_EQ(bt601[i], (9798 * r + 19235 * g + 3735 * b + 16384) >> 15);
    ASSERT_NEAR(bt709[i], 0.2126 * r + 0.7152 * g + 0.0722 * b, 0.51);
    ASSERT_EQ(average[i], (r + g + b) / 3);
  }
}

TEST_P(PixelSteps, GraySeesChannelsByMeaningAndKeepsAlpha) {
  EXPECT_EQ(samples_of(apply("gray", image_of(1, 1, pf::rgba8, Bytes{255, 0, 0, 9}))),
            (Bytes{76, 9}));
  EXPECT_EQ(samples_of(apply("gray", image_of(1, 1, pf::bgra8, Bytes{0, 0, 255, 9}))),
            (Bytes{76, 9}));
  EXPECT_EQ(samples_of(apply("gray", image_of(1, 1, pf::argb8, Bytes{9, 255, 0, 0}))),
            (Bytes{76, 9}));
  EXPECT_EQ(samples_of(apply("gray", image_of(1, 1, pf::bgrx8, Bytes{0, 0, 255, 9}))), (Bytes{76}));
}

TEST_P(PixelSteps, ThresholdKeepsWhatIsAboveTheLevelAndKeepsAlpha) {
  const pf::Image image = image_of(4, 1, pf::graya8, Bytes{0, 1, 127, 2, 128, 3, 129, 4});
  EXPECT_EQ(samples_of(apply("threshold(128)", image)), (Bytes{0, 1, 0, 2, 0, 3, 255, 4}));
  EXPECT_EQ(samples_of(apply("threshold(50%)", image)), (Bytes{0, 1, 0, 2, 255, 3, 255, 4}));
  EXPECT_EQ(samples_of(apply("threshold(-1)", image)), (Bytes{255, 1, 255, 2, 255, 3, 255, 4}));
  EXPECT_EQ(samples_of(apply("threshold(1e30)", image)), (Bytes{0, 1, 0, 2, 0, 3, 0, 4}));
  EXPECT_EQ(samples_of(apply("threshold($t)", image, {.numbers = {{"t", 0}}})),
            (Bytes{0, 1, 255, 2, 255, 3, 255, 4}));
  EXPECT_EQ(samples_of<float>(
                apply("threshold(50%)", image_of(3, 1, pf::gray32f, Floats{0.5F, 0.6F, NAN}))),
            (Floats{0, 1, 0}));
}

TEST_P(PixelSteps, ManyThresholdsEachKeepTheirOwnLevel) {
  std::string text = "threshold(100)";
  for (int i = 0; i < 40; ++i) text += " | threshold(7)";
  const pf::Image image = image_of(2, 1, pf::gray8, Bytes{50, 150});
  EXPECT_EQ(samples_of(apply(text, image)), (Bytes{0, 255}));
  EXPECT_EQ(samples_of(apply(text + " | threshold(255)", image)), (Bytes{0, 0}));
}

TEST_P(PixelSteps, InvertSubtractsFromFullScaleOrFromPremultipliedAlpha) {
  EXPECT_EQ(samples_of(apply("invert", image_of(1, 1, pf::rgba8, Bytes{0, 100, 255, 7}))),
            (Bytes{255, 155, 0, 7}));
  EXPECT_EQ(
      samples_of(apply("invert", image_of(1, 1, premultiplied(pf::rgba8), Bytes{0, 30, 100, 100}))),
      (Bytes{100, 70, 0, 100}));
  EXPECT_EQ(samples_of<std::int16_t>(apply("invert", image_of(2, 1, pf::gray16s, Shorts{7, -7}))),
            (Shorts{32760, 32767}));
  EXPECT_EQ(samples_of<float>(apply("invert", image_of(1, 1, pf::gray32f, Floats{3}))), Floats{-2});
}

TEST_P(PixelSteps, OpaqueAndDropAlphaShowStraightColour) {
  const pf::Image half = image_of(1, 1, premultiplied(pf::bgra8), Bytes{10, 20, 51, 51});
  EXPECT_EQ(samples_of(apply("opaque", half)), (Bytes{50, 100, 255, 255}));
  EXPECT_EQ(samples_of(apply("drop_alpha", half)), (Bytes{50, 100, 255}));
}

TEST_P(PixelSteps, ConvertScalesRoundsAndSaturates) {
  EXPECT_EQ(samples_of(apply("convert(u8)",
                             image_of(6, 1, pf::gray16, Words{0, 128, 129, 256, 32768, 65535}))),
            (Bytes{0, 0, 1, 1, 128, 255}));
  EXPECT_EQ(
      samples_of<std::uint16_t>(apply("convert(u16)", image_of(3, 1, pf::gray8, Bytes{0, 1, 255}))),
      (Words{0, 257, 65535}));
  EXPECT_EQ(samples_of(apply("convert(u8)", image_of(3, 1, pf::gray16s, Shorts{-5, 16384, 32767}))),
            (Bytes{0, 128, 255}));
  const pf::Image floats = image_of(6, 1, pf::gray32f, Floats{-2, 0.5F, -0.5F, 1, INFINITY, NAN});
  EXPECT_EQ(samples_of(apply("convert(u8)", floats)), (Bytes{0, 128, 0, 255, 255, 0}));
  EXPECT_EQ(samples_of<std::int16_t>(apply("convert(s16)", floats)),
            (Shorts{-32768, 16384, -16383, 32767, 32767, 0}));
}

TEST_P(PixelSteps, AResultIsStoredInTheDestinationsFormat) {
  const pf::Image gray = image_of(1, 1, pf::gray8, Bytes{7});
  EXPECT_EQ(samples_of(store_as(pf::argb8, gray)), (Bytes{255, 7, 7, 7}));
  EXPECT_EQ(samples_of(store_as(pf::bgrx8, image_of(1, 1, pf::rgb8, Bytes{1, 2, 3}))),
            (Bytes{3, 2, 1, 255}));
  EXPECT_EQ(
      samples_of(store_as(premultiplied(pf::graya8), image_of(1, 1, pf::graya8, Bytes{100, 51}))),
      (Bytes{20, 51}));
  EXPECT_EQ(samples_of<std::uint16_t>(
                store_as(pf::graya16, image_of(1, 1, premultiplied(pf::graya8), Bytes{1, 2}))),
            (Words{32768, 514}));
}

TEST_P(PixelSteps, TheCallersRoundingModeChangesNothing) {
  if (GetParam().kind != Backend::Kind::cpu)
    GTEST_SKIP() << "skipped: only the CPU back end computes in the caller's thread";
  Random random(4);
  const pf::Image image = noise(random, 100, 20, pf::rgb8);
  const std::string text = "box_blur(9) | convert(f32) | gray | threshold(0.3) | box_blur(2)";
  const Bytes expected = samples_of(apply(text, image));
  const pf::Image tenth = image_of(1, 1, pf::gray32f, Floats{0.1F});
  std::fesetround(FE_DOWNWARD);
  const Bytes actual = samples_of(apply(text, image));
  const pf::Image at_level = apply("threshold(0.1)", tenth);
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(same_bytes(actual, expected));
  EXPECT_EQ(samples_of<float>(at_level), Floats{0});
}

TEST_ON(PixelSteps, all_backends());

}  // namespace
}  // namespace test
