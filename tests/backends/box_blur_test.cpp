#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "support/backend.hpp"

namespace test {
namespace {

using BoxBlur = BackendTest;
using Words = std::vector<std::uint16_t>;
using Floats = std::vector<float>;

TEST_P(BoxBlur, EachBorderExtendsTheRowInItsOwnWay) {
  const pf::Image row = image_of(3, 1, pf::gray8, Bytes{10, 20, 30});
  const pf::Image column = image_of(1, 3, pf::gray8, Bytes{10, 20, 30});
  const std::vector<std::pair<std::string, Bytes>> cases{
      {"box_blur(1)", {13, 20, 27}},
      {"box_blur(1, border=reflect101)", {17, 20, 23}},
      {"box_blur(1, border=wrap)", {20, 20, 20}},
      {"box_blur(2)", {16, 20, 24}},
      {"box_blur(2, border=reflect)", {18, 20, 22}},     // 20 10 | 10 20 30 | 30 20
      {"box_blur(2, border=reflect101)", {22, 20, 18}},  // 30 20 | 10 20 30 | 20 10
      {"box_blur(1, border=constant)", {3, 7, 6}},       // 30, 60 and 50 over 9
      {"box_blur(1, border=constant, value=90)", {73, 67, 76}}};
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(samples_of(apply(text, row)), expected) << text;
    EXPECT_EQ(samples_of(apply(text, column)), expected) << text;
  }
}

// Walks off the edge a step at a time, turning round or jumping as the border says.
int walk(int from, int steps, int count, const std::string& border) {
  int direction = steps < 0 ? -1 : 1;
  for (int i = 0; i < std::abs(steps) && count > 1; ++i) {
    if (from + direction >= 0 && from + direction < count) {
      from += direction;
    } else if (border == "wrap") {
      from = count - 1 - from;
    } else if (border != "replicate") {
      direction = -direction;
      if (border == "reflect101") from += direction;
    }
  }
  return from;
}

TEST_P(BoxBlur, IsTheRoundedMeanHoweverFarTheWindowPassesTheEdge) {
  constexpr int width = 7;
  constexpr int height = 4;
  Random random(1);
  const pf::Image image = noise(random, width, height, pf::gray8);
  const Bytes in = samples_of(image);
  for (const std::string border : {"replicate", "reflect", "reflect101", "wrap"}) {
    for (const int radius : {2, 9, 25}) {
      Bytes expected;
      for (int i = 0; i < width * height; ++i) {
        double sum = 0;
        for (int dy = -radius; dy <= radius; ++dy) {
          for (int dx = -radius; dx <= radius; ++dx) {
            sum += in[walk(i / width, dy, height, border) * width +
                      walk(i % width, dx, width, border)];
          }
        }
        expected.push_back(std::lround(sum / (2 * radius + 1) / (2 * radius + 1)));
      }
      const std::string text = fmt::format("box_blur({}, border={})", radius, border);
      EXPECT_EQ(samples_of(apply(text, image)), expected) << text;
    }
  }
}

// The columns rise so slowly that the windows' sums step through every value.
TEST_P(BoxBlur, DividesEverySumExactly) {
  for (const int radius : {1, 2, 3, 4, 5, 6, 7, 31, 63}) {
    const int side = 2 * radius + 1;
    const int width = radius <= 7 ? 255 * side * side + 1 : 4000;
    if (is_cuda() && radius > 2 && radius < 7) continue;  // Each radius is a compilation.
    Bytes in(std::size_t{1} * width * side);
    std::vector<int> columns(width);
    for (int x = 0; x < width; ++x) {
      // A column's total rises by one every `side` columns, so a window's rises by one a column.
      columns[x] = (radius <= 7 ? x : x + 255 * side * side - width) / side;
      for (int y = 0; y < side; ++y) in[y * width + x] = (columns[x] + y) / side;
    }
    const Bytes out = samples_of(
        apply(fmt::format("box_blur({})", radius), image_of(width, side, pf::gray8, in)));
    for (int x = radius; x < width - radius; ++x) {
      const int sum = std::accumulate(&columns[x - radius], &columns[x + radius] + 1, 0);
      ASSERT_EQ(out[radius * width + x], (2 * sum + side * side) / (2 * side * side))
          << radius << " at " << x;
    }
  }
}

TEST_P(BoxBlur, FlatImagesStayFlat) {
  for (const int radius : {1, 300, 16384}) {
    EXPECT_EQ(samples_of(apply(fmt::format("box_blur({})", radius),
                               flat_image<std::uint8_t>(1, 1, pf::gray8, 128))),
              Bytes{128});
  }
  for (const pf::Format format : {pf::gray16, pf::graya16}) {
    const pf::Image white = flat_image<std::uint16_t>(9, 3, format, 65535);
    for (const int radius : {90, 128, 300, 16384}) {
      EXPECT_EQ(samples_of<std::uint16_t>(apply(fmt::format("box_blur({})", radius), white)),
                samples_of<std::uint16_t>(white));
    }
  }
}

TEST_P(BoxBlur, TheSteepestStepOverflowsNoSum) {
  for (const int radius : {7, 63, 64}) {
    Bytes in(std::size_t{150} * 300, 0);
    std::fill(in.begin() + 150 * 150, in.begin() + 150 * 290, 255);
    const pf::Image image = image_of(150, 300, pf::gray8, in);
    const std::string text = fmt::format("box_blur({}, border=wrap)", radius);
    EXPECT_TRUE(same_bytes(samples_of(apply(text, image)),
                           samples_of(reference_result(pf::Pipeline::parse(text), image))));
    EXPECT_EQ(samples_of(apply(text, image))[150 * 220], 255);
  }
}

TEST_P(BoxBlur, AHugeFloatLeavesNothingBehindItsWindow) {
  const Floats out = samples_of<float>(
      apply("box_blur(1)", image_of(6, 1, pf::gray32f, Floats{1e20F, 1, 0, 0, 0, 0})));
  EXPECT_FLOAT_EQ(out[2], 1.0F / 3);
  EXPECT_EQ(Floats(out.begin() + 3, out.end()), (Floats{0, 0, 0}));
}

TEST_P(BoxBlur, OneNanAffectsOnlyItsOwnWindow) {
  constexpr int side = 61;
  Floats in(std::size_t{side} * side, 0.5F);
  in[30 * side + 30] = -std::numeric_limits<float>::quiet_NaN();
  for (const int radius : {1, 20}) {
    const auto out = samples_of<std::uint32_t>(
        apply(fmt::format("box_blur({})", radius), image_of(side, side, pf::gray32f, in)));
    for (int i = 0; i < side * side; ++i) {
      const bool in_window = std::abs(i / side - 30) <= radius && std::abs(i % side - 30) <= radius;
      ASSERT_EQ(out[i], in_window ? 0x7fc00000 : std::bit_cast<std::uint32_t>(0.5F))
          << radius << " at " << i;
    }
  }
}

TEST_P(BoxBlur, ACropChangesNoBitOfAFloatResult) {
  Random random(2);
  const pf::Image whole = noise(random, 90, 70, pf::gray32f);
  const pf::Image blurred = apply("box_blur(20)", whole);
  const pf::Image cropped = apply("box_blur(20)", pf::Image(whole.view().region(13, 7, 60, 55)));
  EXPECT_TRUE(same_bytes(samples_of(pf::Image(cropped.view().region(20, 20, 20, 15))),
                         samples_of(pf::Image(blurred.view().region(33, 27, 20, 15)))));
}

TEST_P(BoxBlur, HiddenColourMakesNoHalo) {
  const pf::Image pair =
      image_of(4, 1, pf::rgba8, Bytes{255, 0, 0, 255, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255, 0, 0});
  const Bytes expected{255, 0, 0, 170, 255, 0, 0, 85, 0, 0, 0, 0, 0, 0, 0, 0};
  EXPECT_EQ(samples_of(apply("box_blur(1)", pair)), expected);
  EXPECT_EQ(samples_of(apply("convert(u16) | box_blur(1) | convert(u8)", pair)), expected);
  EXPECT_EQ(samples_of(apply("convert(f32) | box_blur(1) | convert(u8)", pair)), expected);
  EXPECT_EQ(samples_of(apply("box_blur(1, alpha=independent)", pair))[1], 85);
  EXPECT_EQ(samples_of(apply("box_blur(0)", pair)),
            (Bytes{255, 0, 0, 255, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
}

TEST_P(BoxBlur, AnOpaqueImageGivesTheBytesItWouldWithoutAlpha) {
  Random random(3);
  for (const auto& [plain, with_alpha] :
       {std::pair{pf::rgb8, pf::rgba8}, std::pair{pf::gray32f, pf::graya32f}}) {
    const pf::Image image = noise(random, 40, 30, plain);
    EXPECT_TRUE(
        same_bytes(samples_of(apply("box_blur(5) | drop_alpha", store_as(with_alpha, image))),
                   samples_of(apply("box_blur(5)", image))));
  }
}

TEST_ON(BoxBlur, all_backends());

}  // namespace
}  // namespace test
