// What filters and geometry give, from first principles. tests/peers compares them with other
// libraries.

#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "support/backend.hpp"

namespace test {
namespace {

class Filters : public BackendTest {
 protected:
  Random random{3};
};

TEST_P(Filters, ResizingPutsCentresAtHalves) {
  const pf::Image row = image_of(2, 1, pf::gray8, Bytes{0, 255});
  EXPECT_EQ(samples_of(apply("resize(4, 1)", row)), (Bytes{0, 64, 191, 255}));
  EXPECT_EQ(samples_of(apply("resize(1, 4)", apply("transpose", row))), (Bytes{0, 64, 191, 255}));
}

TEST_P(Filters, NearestPicksWhatExactFractionsPick) {
  for (const auto& [from, to] : {std::pair{480, 500}, {500, 480}, {49, 7}, {3, 1000}, {6, 4}}) {
    std::vector<std::uint16_t> columns(from);
    std::iota(columns.begin(), columns.end(), 0);
    const auto picked = samples_of<std::uint16_t>(apply(
        fmt::format("resize({}, 1, filter=nearest)", to), image_of(from, 1, pf::gray16, columns)));
    for (int x = 0; x < to; ++x) {
      // The pixel holds the result's centre, (x + 1/2) × from / to.
      ASSERT_LE(2 * picked[x] * to, (2 * x + 1) * from);
      ASSERT_GT(2 * (picked[x] + 1) * to, (2 * x + 1) * from);
    }
  }
}

TEST_P(Filters, HiddenColourCountsForNothing) {
  const pf::Image pair = image_of(2, 1, pf::rgba8, Bytes{255, 0, 0, 255, 0, 255, 0, 0});
  for (const char* const text :
       {"resize(1, 1)", "resize(1, 1, filter=area)", "resize(1, 1, filter=lanczos)",
        "warp_affine([1, 0, -0.5, 0, 1, 0], 1, 1)"})
    EXPECT_EQ(samples_of(apply(text, pair)), (Bytes{255, 0, 0, 128})) << text;
  for (const char* const text : {"gaussian_blur(1)", "bilateral(1, 1000)"}) {
    const Bytes blurred = samples_of(apply(text, pair));
    EXPECT_EQ(Bytes(blurred.begin() + 4, blurred.begin() + 7), (Bytes{255, 0, 0})) << text;
  }
}

TEST_P(Filters, AnOpaquePictureGivesTheBytesThatItWouldWithoutAlpha) {
  for (const pf::Format format : {pf::gray8, pf::gray16s, pf::gray32f}) {
    if (is_cuda() && format != pf::gray8) continue;
    const pf::Image plain = noise(random, 37, 11, format);
    const pf::Image opaque = store_as({pf::Channels::graya, format.sample}, plain);
    for (const std::string text :
         {"gaussian_blur(1.2)", "resize(23, 19, filter=lanczos)",
          "rotate(20, filter=cubic, border=replicate)", "bilateral(1, 20%)"}) {
      EXPECT_TRUE(same_bytes(samples_of(apply(text + " | drop_alpha", opaque)),
                             samples_of(apply(text, plain))))
          << text << " of " << to_string(format);
    }
  }
}

TEST_P(Filters, FlatPicturesStayFlat) {
  const auto check = [](const char* text, pf::Format format, auto value, int side) {
    const auto samples =
        samples_of<decltype(value)>(apply(text, flat_image(side, side, format, value)));
    EXPECT_EQ(samples, std::vector(samples.size(), value)) << text << " of " << to_string(format);
  };
  check("median(2)", pf::gray8, std::uint8_t{77}, 11);
  check("dilate(1)", pf::gray32f, -5.0F, 3);
  check("erode(1)", pf::gray16, std::uint16_t{65535}, 3);
  for (const char* const text :
       {"gaussian_blur(5.5)", "gaussian_blur(250)", "resize(1, 1, filter=lanczos)",
        "resize(20, 3, filter=cubic)", "rotate(33, filter=cubic, border=replicate)"}) {
    check(text, pf::gray32f, 0.1F, 7);
    if (is_cuda()) continue;
    check(text, pf::rgb8, std::uint8_t{255}, 1);
    check(text, pf::rgba8, std::uint8_t{3}, 7);
    check(text, pf::graya16, std::uint16_t{65534}, 7);
    check(text, pf::gray16s, std::int16_t{-32768}, 7);
  }
}

TEST_P(Filters, AResizeAndABlurMayHaveTheSameWeights) {
  const Bytes samples = samples_of(apply("resize(64, 1) | pad(8) | gaussian_blur(1, 0)",
                                         flat_image(9, 1, pf::gray8, std::uint8_t{5})));
  EXPECT_EQ(samples, Bytes(80 * 17, 5));
}

TEST_P(Filters, ALongGaussianHasAllOfItsTaps) {
  constexpr double sigma = 11;
  std::vector<float> impulse(81);
  impulse[40] = 1;
  const auto bell = [](int x) {
    return std::abs(x) > 33 ? 0 : std::exp(-x * x / (2 * sigma * sigma));
  };
  double total = 0;
  for (int x = -40; x <= 40; ++x) total += bell(x);
  const auto response =
      samples_of<float>(apply("gaussian_blur(11)", image_of(81, 1, pf::gray32f, impulse)));
  for (int x = -40; x <= 40; ++x) EXPECT_NEAR(response[x + 40], bell(x) / total, 1e-6) << x;
}

TEST_P(Filters, AVeryWidePictureShrinksAsTheReferenceDoes) {
  if (is_cuda() && gpu_is_fake()) GTEST_SKIP() << "it is too slow on the fake driver";
  // One row's taps exceed the CPU's cache, so several rows are summed together. Only the opaque
  // rows at the top take narrow sums.
  pf::Image wide = noise(random, 6001, 400, pf::rgba8);
  auto* const samples = static_cast<std::uint8_t*>(wide.data());
  for (int pixel = 0; pixel < 6001 * 290; ++pixel) samples[4 * pixel + 3] = 255;
  const char* const text = "resize(501, 33, filter=lanczos)";
  EXPECT_TRUE(same_bytes(samples_of(apply(text, wide)),
                         samples_of(reference_result(pf::Pipeline::parse(text), wide))));
}

TEST_P(Filters, AWarpIsExactPast32767Pixels) {
  constexpr int width = 33000;
  std::vector<std::uint16_t> ramp(width);
  std::iota(ramp.begin(), ramp.end(), 0);
  const pf::Image image = image_of(width, 1, pf::gray16, ramp);
  for (const char* const text :
       {"warp_affine([-1, 0, 32999, 0, 1, 0])",
        "warp_perspective([-3, 0, 98997, 0, 3, 0, 0, 0, 3], inverse=true)"})
    EXPECT_EQ(samples_of<std::uint16_t>(apply(text, image)),
              std::vector(ramp.rbegin(), ramp.rend()))
        << text;
}

TEST_P(Filters, RightAnglesMovePixelsAnticlockwise) {
  const pf::Image image = image_of(3, 2, pf::gray8, Bytes{1, 2, 3, 4, 5, 6});
  EXPECT_EQ(samples_of(apply("rotate(90)", image)), (Bytes{3, 6, 2, 5, 1, 4}));
  EXPECT_EQ(samples_of(apply("rotate(-90)", image)), (Bytes{4, 1, 5, 2, 6, 3}));
  EXPECT_EQ(samples_of(apply("rotate(540)", image)), (Bytes{6, 5, 4, 3, 2, 1}));
}

TEST_P(Filters, AWeakEdgeIsFollowedAsFarAsItGoes) {
  constexpr int height = 3000;
  Bytes step;
  for (int y = 0; y < height; ++y) {
    const auto level = static_cast<std::uint8_t>(std::max(10, y - (height - 50)));
    for (int x = 0; x < 100; ++x) step.push_back(x < 50 ? 0 : level);
  }
  if (is_cuda() && gpu_is_fake()) step.erase(step.begin(), step.end() - 100 * 200);
  const int rows = static_cast<int>(step.size()) / 100;
  const pf::Image image = image_of(100, rows, pf::gray8, step);
  EXPECT_EQ(samples_of(apply("canny(20, 150)", image, {.threads = 2}))[49], 255);
  EXPECT_EQ(samples_of(apply("canny(20, 500)", image)), Bytes(step.size()));
}

TEST_ON(Filters, all_backends());

}  // namespace
}  // namespace test
