// The CPU has quicker routes for some shapes, windows and values. These tests give each route, and
// the cases just beside it, to the reference too.

#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "support/backend.hpp"

namespace test {
namespace {

constexpr std::array borders{"replicate", "reflect", "reflect101", "wrap", "constant"};

class CpuRoutes : public BackendTest {
 protected:
  Random random{static_cast<std::uint64_t>(40 + random_series())};

  // Noise that is mostly opaque and finite, since the quicker routes take only such.
  pf::Image picture(int width, int height) {
    const pf::Format format{
        one_of(random, std::array{pf::Channels::gray, pf::Channels::graya, pf::Channels::rgb,
                                  pf::Channels::rgba, pf::Channels::argb}),
        one_of(random,
               std::array{pf::Sample::u8, pf::Sample::u16, pf::Sample::s16, pf::Sample::f32})};
    const pf::Image wild = noise(random, width, height, format);
    const int wild_pixels = one_of(random, std::array{0, 0, 3, width * height});
    if (wild_pixels == width * height) return pf::Image(wild.view());
    const pf::Sample sample = format.sample == pf::Sample::f32 ? pf::Sample::s16 : format.sample;
    pf::Image made = store_as(
        format,
        noise(random, width, height,
              {channel_count(format) < 3 ? pf::Channels::gray : pf::Channels::rgb, sample}));
    const std::size_t size = pixel_bytes(format);
    for (int i = 0; i < wild_pixels; ++i) {
      const std::size_t place = size * between(random, 0, width * height - 1);
      std::memcpy(static_cast<std::byte*>(made.data()) + place,
                  static_cast<const std::byte*>(wild.data()) + place, size);
    }
    return made;
  }

  std::string kernel(int side) {
    const unsigned kept =
        side > 3 ? ~0U : one_of(random, std::array{0777U, 0555U, 0707U, 0272U, 0235U});
    const double unit = one_of(random, std::array{1.0, 1.0, 0.125, 0.013, 300.0});
    std::string text;
    for (int i = 0; i < side * side; ++i) {
      const int weight = (kept >> i % 9 & 1) != 0
                             ? between(random, 1, 9) * (between(random, 0, 2) == 0 ? -1 : 1)
                             : 0;
      text += fmt::format("{}{}{}", i % side == 0 ? "[" : "", weight * unit,
                          i % side == side - 1 ? "]" : "");
      text += i + 1 < side * side ? ", " : "";
    }
    return "[" + text + "]";
  }

  std::string window_filter() {
    const std::array calls{
        fmt::format("box_blur({}", between(random, 1, 9)),
        fmt::format("box_blur({}", between(random, 1, 3)),
        fmt::format("{}({}", one_of(random, std::array{"dilate", "erode", "open"}),
                    between(random, 1, 6)),
        fmt::format("median({}", between(random, 1, 2)),
        fmt::format("convolve({}", kernel(3)),
        fmt::format("convolve({}", kernel(one_of(random, std::array{3, 5}))),
        fmt::format("{}({}", one_of(random, std::array{"sobel", "scharr"}),
                    one_of(random, std::array{"x", "y"})),
        fmt::format("gaussian_blur({}", between(random, 3, 12) / 10.0),
        std::string("unsharp(1"),
        std::string("bilateral(0.7, 20%")};
    return fmt::format("{}{}, border={}){}", between(random, 0, 3) == 0 ? "invert | " : "",
                       one_of(random, calls), one_of(random, borders),
                       between(random, 0, 3) == 0 ? " | map(v + y / height)" : "");
  }

  [[nodiscard]] pf::RunOptions any_threads() { return {.threads = between(random, 1, 3)}; }
};

TEST_P(CpuRoutes, SmallWindowsOnRowsOfManyVectors) {
  for (int i = 0; i < random_case_count(300, 0); ++i) {
    const pf::Image input = picture(between(random, 14, 210), between(random, 1, 13));
    ASSERT_TRUE(equals_reference(window_filter(), input));
  }
}

TEST_P(CpuRoutes, LargeKernelsAreSummedByFourierTransform) {
  for (int i = 0; i < random_case_count(16, 0); ++i) {
    const pf::Image input = picture(between(random, 60, 150), between(random, 30, 140));
    // Halves of whole sums lie exactly between two levels, where a transform's error would show.
    const std::string text = fmt::format(
        "convolve({}, border={}{})", kernel(between(random, 13, 31)), one_of(random, borders),
        one_of(random, std::array{"", ", normalize=false, scale=0.5", ", output=s16",
                                  ", normalize=false, scale=0.0009765625"}));
    ASSERT_TRUE(equals_reference(text, input, any_threads()));
  }
}

TEST_P(CpuRoutes, TallPicturesOfFewColumnsAreFolded) {
  for (int i = 0; i < random_case_count(80, 0); ++i) {
    const int width = between(random, 1, 5);
    const pf::Image input = picture(width, between(random, 250, i % 10 == 0 ? 9000 / width : 600));
    ASSERT_TRUE(equals_reference(window_filter(), input, any_threads()));
  }
}

TEST_P(CpuRoutes, LookupsOfFewRunsAreComparedWithTheirBand) {
  const pf::Image input = noise(random, 4099, 2, pf::gray8);
  for (const int low : {0, 1, 127, 255}) {
    for (const int high : {0, 128, 254, 255}) {
      for (const int last : {3, 9}) {
        ASSERT_TRUE(equals_reference(
            fmt::format("map((v * 255 < {} - 0.5 ? 3 : v * 255 < {} + 0.5 ? 200 : {}) / 255)", low,
                        high, last),
            input));
      }
    }
  }
}

TEST_P(CpuRoutes, SumsFarPastWhiteSaturate) {
  Bytes levels(256);
  std::iota(levels.begin(), levels.end(), 0);
  Bytes expected(256, 255);
  expected[0] = 0;
  for (const char* const weights :
       {"1, 32801, 0", "[1, 0, 0, 0, 0], [0, 0, 255, 0, 0], [0, 0, 0, 0, 0]"}) {
    const std::string text = fmt::format("convolve([{}], normalize=false)", weights);
    EXPECT_EQ(samples_of(apply(text, image_of(256, 1, pf::gray8, levels))), expected) << text;
  }
}

TEST_P(CpuRoutes, ProgramsReadPixelsThatLieAnyFewBytesApart) {
  const auto pipeline = pf::Pipeline::parse("convert(f32) | contrast(1.5)");
  for (const pf::Format format : {pf::gray8, pf::rgb8, pf::rgba8, pf::gray16, pf::gray16s,
                                  pf::rgb16, pf::gray32f, pf::rgb32f}) {
    const pf::Image packed = noise(random, 150, 2, format);
    const pf::Image expected = reference_result(pipeline, packed);
    for (int gap = 0; gap + pixel_bytes(format) <= 17; ++gap) {
      const Placement placement{.pixel_gap_bytes = gap};
      Bytes memory(placement.size_bytes(150, 2, format));
      const pf::View view = placement.view(memory.data(), 150, 2, format, pf::Memory::host);
      run_reference(pf::copy(), packed, view);
      pf::Image result(150, 2, expected.format());
      run(pipeline, view, result.view());
      EXPECT_TRUE(same_bytes(samples_of(result), samples_of(expected)))
          << to_string(format) << ", " << placement.text();
    }
  }
}

TEST_P(CpuRoutes, ProgramsWithANumberForEachChannelRunOnInterleavedSamples) {
  const std::array texts{"auto_contrast",
                         "normalize([0.4, 0.5, 0.6], [0.2, 0.3, 0.2])",
                         "map(r=r * 0.5, g=g * 0.7, b=b * 1.2)",
                         "map(r=r * 0.5 + 0.1, g=g * 0.5 + 0.2, b=b * 0.25 + 0.1) | convert(u16)",
                         "convert(f32) | map(r=r - 0.1, g=g - 0.2, b=b - 0.3) | convert(u8)",
                         "map(r=0.1, g=0.2, b=0.3)",
                         "contrast(1.5)",
                         "gamma(2.2)",
                         "swizzle(bgr)"};
  for (int i = 0; i < random_case_count(150, 0); ++i) {
    const int width = i % 10 == 0 ? between(random, 3000, 9000) : between(random, 1, 300);
    const pf::Format format{
        one_of(random, std::array{pf::Channels::rgb, pf::Channels::rgba, pf::Channels::bgra}),
        one_of(random,
               std::array{pf::Sample::u8, pf::Sample::u16, pf::Sample::s16, pf::Sample::f32})};
    ASSERT_TRUE(equals_reference(
        one_of(random, texts), noise(random, width, between(random, 1, 5), format), any_threads()));
  }
}

TEST_P(CpuRoutes, BoxesWhoseWeightedSumsPassThirtyTwoBits) {
  for (const pf::Format format :
       {pf::rgba8, pf::rgba16, pf::Format{pf::Channels::argb, pf::Sample::s16},
        pf::Format{pf::Channels::graya, pf::Sample::u16}}) {
    for (const int radius : {1, 90, 91, 361, 362, 2000})
      ASSERT_TRUE(
          equals_reference(fmt::format("box_blur({}, border={})", radius, one_of(random, borders)),
                           noise(random, 9, 3, format)));
  }
}

TEST_P(CpuRoutes, MediansByListsOfComparisons) {
  for (int i = 0; i < random_case_count(40, 0); ++i) {
    const pf::Image input = picture(between(random, 1, 80), between(random, 1, 5));
    ASSERT_TRUE(equals_reference(
        fmt::format("median({}, border={})", 3 + i % 11, one_of(random, borders)), input));
  }
}

TEST_P(CpuRoutes, Resizes) {
  for (int i = 0; i < random_case_count(200, 0); ++i) {
    const int width = between(random, 1, 90);
    const std::string filter = one_of(random, std::array{"nearest", "linear", "cubic", "area"});
    const int height = filter == "nearest" ? 30 : between(random, 1, 6);
    const bool halves = between(random, 0, 2) == 0;
    ASSERT_TRUE(
        equals_reference(fmt::format("resize({}, {}, filter={}, antialias=false)",
                                     halves ? width : between(random, 1, 5 * width),
                                     halves ? height : between(random, height, 3 * height), filter),
                         picture(2 * width, 2 * height)));
  }
}

TEST_P(CpuRoutes, WarpsNearAndPastTheEdges) {
  for (int i = 0; i < random_case_count(150, 0); ++i) {
    const pf::Image input = picture(between(random, 1, 170), between(random, 1, 12));
    const auto slope = [&] {
      return between(random, -10, 10) * one_of(random, std::array{0.0, 0.01, 0.07});
    };
    const std::array matrix{1 + slope(), slope(),      30 * slope(), slope() / 4,
                            1 + slope(), 10 * slope(), slope() / 300};
    const bool is_affine = between(random, 0, 2) > 0;
    ASSERT_TRUE(equals_reference(
        fmt::format("warp_{}([{}, {}, {}, {}, {}, {}{}], filter={}, border={})",
                    is_affine ? "affine" : "perspective", matrix[0], matrix[1], matrix[2],
                    matrix[3], matrix[4], matrix[5],
                    is_affine ? "" : fmt::format(", {}, 0, 1", matrix[6]),
                    one_of(random, std::array{"nearest", "linear", "linear", "cubic"}),
                    between(random, 0, 1) == 0 ? "replicate" : one_of(random, borders)),
        input));
  }
}

// The samples come in runs, each of which has a span of exponents of its own.
TEST_P(CpuRoutes, FloatSumsAreExactWhateverEachBlockSpans) {
  for (int i = 0; i < random_case_count(24, 0); ++i) {
    const pf::Format format{one_of(random, std::array{pf::Channels::gray, pf::Channels::graya,
                                                      pf::Channels::rgb, pf::Channels::rgba}),
                            pf::Sample::f32};
    const int width = between(random, 6000, 20000);
    const int highest = between(random, -125, 127);
    std::vector<float> samples;
    while (std::ssize(samples) < std::ptrdiff_t{width} * channel_count(format)) {
      const int top = highest - one_of(random, std::array{0, 0, 1, 30});
      const int span = one_of(random, std::array{0, 17, 18, 19, 20, 60, 61, 62, 200});
      const int sign = between(random, 0, 1) == 0 ? 1 : -1;
      for (int left = between(random, 1, 15000); left > 0; --left) {
        const int exponent = top - (between(random, 0, 9) == 0 ? span : 0);
        samples.push_back(std::ldexp(
            static_cast<float>(sign * between(random, 1 << 23, (1 << 24) - 1)), exponent - 23));
      }
    }
    samples.resize(std::size_t{1} * width * channel_count(format));
    if (i % 4 == 0)
      samples[between(random, 0, width)] =
          i % 8 == 0 ? NAN : -std::numeric_limits<float>::infinity();
    const pf::Image input = image_of(width, 1, format, samples);
    for (const char* const text : {"sum", "stddev", "min", "max"})
      ASSERT_TRUE(equals_reference(text, input));
  }
}

TEST_P(CpuRoutes, ASearchForExtremesGoesOnUntilEveryChannelHasMetOne) {
  constexpr std::size_t width = 70000;
  for (const std::size_t late : {std::size_t{0}, std::size_t{16384}, width - 1}) {
    Bytes samples(3 * width, 100);
    for (const std::size_t place : {std::size_t{3}, std::size_t{4}}) samples[place] = 255;
    for (const std::size_t place : {std::size_t{6}, std::size_t{8}}) samples[place] = 0;
    samples[3 * late + 1] = 7;
    samples[3 * late + 2] = 255;
    const pf::Image input = image_of(width / 10, 10, pf::rgb8, samples);
    EXPECT_EQ(measure("max", input), (std::vector{255.0, 255.0, 255.0}));
    EXPECT_EQ(measure("min", input), (std::vector{0.0, 7.0, 0.0}));
    EXPECT_TRUE(equals_reference("auto_contrast", input));
    EXPECT_TRUE(equals_reference("swizzle(brr) | auto_contrast", input));
    EXPECT_TRUE(equals_reference("channel(r) | auto_contrast", input));
  }
}

TEST_P(CpuRoutes, SquaresOfFullScaleOverflowNoLane) {
  for (const pf::Image& input : {flat_image<std::uint8_t>(4200, 1000, pf::rgb8, 255),
                                 flat_image<std::uint16_t>(2200, 1000, pf::rgb16, 65535)})
    EXPECT_EQ(measure("stddev", input, {.threads = 1}), std::vector(3, 0.0));
}

TEST_P(CpuRoutes, PsnrReadsLikePicturesWhereTheyLie) {
  for (int i = 0; i < random_case_count(60, 0); ++i) {
    const pf::Format format{
        one_of(random, std::array{pf::Channels::gray, pf::Channels::graya, pf::Channels::rgb,
                                  pf::Channels::bgra, pf::Channels::argb}),
        one_of(random, std::array{pf::Sample::u8, pf::Sample::u16})};
    const int width = between(random, 1, 700);
    const int height = between(random, 1, 9);
    const Placement placement = i % 2 == 0 ? Placement{} : Placement::any(random);
    Bytes memory(placement.size_bytes(width, height, format));
    const pf::View other = placement.view(memory.data(), width, height, format, pf::Memory::host);
    run_reference(pf::copy(), noise(random, width, height, format), other);
    ASSERT_TRUE(equals_reference("psnr($other)", noise(random, width, height, format),
                                 {.inputs = {{"other", other}}}));
  }
}

TEST_P(CpuRoutes, BlackAndWhiteAreNoDecibelsApartHoweverLarge) {
  const auto decibels = [](pf::Format format, auto white) {
    const pf::Image black = flat_image<decltype(white)>(2200, 1000, format, 0);
    return measure("psnr($other)", flat_image(2200, 1000, format, white),
                   {.threads = 1, .inputs = {{"other", black}}})[0];
  };
  EXPECT_NEAR(decibels(pf::rgb8, std::uint8_t{255}), 0, 1e-9);
  EXPECT_NEAR(decibels(pf::rgb16, std::uint16_t{65535}), 0, 1e-9);
}

TEST_P(CpuRoutes, ExtremesOfFloatsOfEitherSign) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  for (int i = 0; i < random_case_count(60, 0); ++i) {
    const int width = i % 20 == 0 ? 40000 : between(random, 1, 200);
    const int lowest = one_of(random, std::array{-90, -20, 0, 1});
    std::vector<float> samples(std::size_t{3} * width);
    for (float& sample : samples) sample = static_cast<float>(lowest + between(random, 0, 50));
    for (int k = between(random, 0, 2); k > 0; --k) {
      samples[between(random, 0, 3 * width - 1)] =
          one_of(random, std::array{infinity, -infinity, nan, -nan, -0.0F});
    }
    for (const char* const text : {"min", "max", "auto_contrast"})
      ASSERT_TRUE(equals_reference(text, image_of(width, 1, pf::rgb32f, samples)));
  }
}

TEST_ON(CpuRoutes, cpu_backends());

}  // namespace
}  // namespace test
