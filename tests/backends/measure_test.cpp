#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <thread>

#include <fmt/format.h>

#include "support/backend.hpp"

namespace test {
namespace {

using Numbers = std::vector<double>;
using Floats = std::vector<float>;
using Limits = std::numeric_limits<float>;

testing::AssertionResult same_bits(const Numbers& actual, const Numbers& expected) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the counts differ";
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::bit_cast<std::uint64_t>(actual[i]) != std::bit_cast<std::uint64_t>(expected[i])) {
      return testing::AssertionFailure()
             << fmt::format("number {} is {}, not {}", i, actual[i], expected[i]);
    }
  }
  return testing::AssertionSuccess();
}

class Measuring : public BackendTest {
 protected:
  static double of_floats(std::string_view text, const Floats& samples) {
    return measure(text, image_of(static_cast<int>(samples.size()), 1, pf::gray32f, samples)).at(0);
  }
};

TEST_P(Measuring, GivesEachChannelInRgbaOrder) {
  const pf::Image image = image_of(2, 1, pf::bgra8, Bytes{1, 20, 0, 255, 5, 40, 200, 255});
  EXPECT_EQ(measure("sum", image), (Numbers{200, 60, 6, 510}));
  EXPECT_EQ(measure("mean", image), (Numbers{100, 30, 3, 255}));
  EXPECT_EQ(measure("min", image), (Numbers{0, 20, 1, 255}));
  EXPECT_EQ(measure("max", image), (Numbers{200, 40, 5, 255}));
  EXPECT_EQ(measure("stddev", image), (Numbers{100, 10, 2, 0}));
  EXPECT_EQ(measure("count_nonzero", image), (Numbers{1, 2, 2, 2}));
  EXPECT_EQ(measure("histogram(2)", image), (Numbers{1, 1, 2, 0, 2, 0, 0, 2}));
}

TEST_P(Measuring, LeavesOutTheIgnoredByteAndMakesColourStraight) {
  EXPECT_EQ(measure("sum", image_of(1, 1, pf::bgrx8, Bytes{1, 2, 3, 4})), (Numbers{3, 2, 1}));
  EXPECT_EQ(measure("sum", image_of(1, 1, premultiplied(pf::graya8), Bytes{17, 51})),
            (Numbers{85, 51}));
}

TEST_P(Measuring, AViewCountsOnlyItsOwnPixels) {
  const Buffer whole(Bytes(40 * 12, 7), home());
  pf::View view = pf::host_view(whole.data(), whole.size(), 40, 12, 0, pf::gray8);
  view.memory = home();
  Numbers expected(256);
  expected[7] = 128;
  EXPECT_EQ(measure("histogram", view.region(5, 2, 16, 8)), expected);
  EXPECT_EQ(measure("count_nonzero", view.region(5, 2, 16, 8)), Numbers{128});
}

TEST_P(Measuring, IntegerTotalsPassThirtyTwoBits) {
  const pf::Image image = flat_image<std::uint16_t>(400, 300, pf::gray16, 65535);
  EXPECT_EQ(measure("sum", image), Numbers{65535.0 * 120000});
  EXPECT_EQ(measure("stddev", image), Numbers{0});
  const pf::Image negative = flat_image<std::int16_t>(400, 300, pf::gray16s, -32768);
  EXPECT_EQ(measure("sum", negative), Numbers{-32768.0 * 120000});
}

TEST_P(Measuring, FloatSumsAreExactAndRoundedOnce) {
  EXPECT_EQ(of_floats("sum", {1e30F, 1, -1e30F}), 1);
  EXPECT_EQ(of_floats("sum", {Limits::max(), Limits::max()}), 2.0 * Limits::max());
  EXPECT_EQ(of_floats("sum", {Limits::max(), -Limits::denorm_min(), -Limits::max()}), -0x1p-149);
  // A tie goes to even, unless anything at all lies beyond it.
  EXPECT_EQ(of_floats("sum", {1, 0x1p-53F}), 1);
  EXPECT_EQ(of_floats("sum", {1, 0x1p-53F, 0x1p-149F}), 1 + 0x1p-52);
  EXPECT_EQ(of_floats("stddev", {16777215, 16777213}), 1);
  EXPECT_EQ(of_floats("stddev", Floats(999, 0.1F)), 0);
}

TEST_P(Measuring, WhatIsNotFiniteHasAStatedResult) {
  constexpr float nan = Limits::quiet_NaN();
  constexpr float infinity = Limits::infinity();
  EXPECT_EQ(of_floats("sum", {1, -infinity}), -infinity);
  EXPECT_TRUE(std::isnan(of_floats("sum", {infinity, -infinity})));
  EXPECT_TRUE(std::isnan(of_floats("sum", {1, nan})));
  EXPECT_TRUE(std::isnan(of_floats("stddev", {1, infinity})));
  EXPECT_TRUE(std::isnan(of_floats("min", {1, -nan, -infinity})));
  EXPECT_TRUE(std::signbit(of_floats("min", {0, -0.0F})));
  EXPECT_EQ(of_floats("count_nonzero", {nan, -0.0F, 0, Limits::denorm_min()}), 2);
  EXPECT_EQ(
      measure("histogram(2)", image_of(6, 1, pf::gray32f, Floats{-9, .4F, .5F, 1, infinity, nan})),
      (Numbers{2, 3}));
}

TEST_P(Measuring, ADeepHistogramCanCountEachLevel) {
  const pf::Image image = image_of<std::int16_t>(3, 1, pf::gray16s, {-32768, 0, 32767});
  const Numbers counts = measure("histogram(65536)", image);
  EXPECT_EQ(counts.at(0) * counts.at(32768) * counts.at(65535), 1);
  EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), 0.0), 3);
}

TEST_P(Measuring, DifferenceReadsANamedInputOfAnyFormat) {
  const pf::Image gray = image_of(2, 1, pf::graya8, Bytes{10, 7, 200, 9});
  const pf::Image other = image_of<std::uint16_t>(2, 1, pf::bgr16, {257, 2570, 5140, 0, 65535, 0});
  const pf::RunOptions options{.inputs = {{"b", other}}};
  EXPECT_EQ(samples_of(apply("difference($b)", gray, options)),
            (Bytes{10, 0, 9, 7, 200, 55, 200, 9}));
  EXPECT_EQ(measure("difference($b) | max", gray, options), (Numbers{200, 55, 200, 9}));
}

TEST_ON(Measuring, all_backends());

class ReduceAlgorithms : public BackendTest {
 protected:
  struct Placed {
    Placed(const pf::Image& image, const Placement& placement)
        : buffer(bytes(image, placement), home()) {
      view = placement.view(buffer.data(), image.width(), image.height(), image.format(), home());
    }

    static Bytes bytes(const pf::Image& image, const Placement& placement) {
      Bytes all(placement.size_bytes(image.width(), image.height(), image.format()), 0x77);
      run_reference(pf::copy(), image,
                    placement.view(all.data(), image.width(), image.height(), image.format(),
                                   pf::Memory::host));
      return all;
    }

    Buffer buffer;
    pf::View view;
  };

  static void check(const std::string& text, const pf::Image& image, const Placement& placement) {
    SCOPED_TRACE(fmt::format("{} on {}x{} {}, {}", text, image.width(), image.height(),
                             to_string(image.format()), placement.text()));
    const Numbers expected = reference_numbers(pf::Pipeline::parse(text), image);
    const Placed placed(image, placement);
    // The second run finds the cells as the first left them.
    for (const int threads : {1, 3})
      EXPECT_TRUE(same_bits(measure(text, placed.view, {.threads = threads}), expected));
  }

  // Returns finite noise. With `is_wide` it has every magnitude and both signs, and otherwise it
  // lies from 0 to 1.
  static pf::Image finite_noise(Random& random, int width, int height, pf::Format format,
                                bool is_wide) {
    Floats samples(width * height * channel_count(format));
    for (float& sample : samples) {
      const float fraction = static_cast<float>(between(random, 0, 1 << 24)) * 0x1p-24F;
      sample = is_wide ? std::ldexp(fraction - 0.5F, between(random, -150, 127)) : fraction;
    }
    return image_of(width, height, format, samples);
  }
};

TEST_P(ReduceAlgorithms, ManyTilesEqualTheReference) {
  Random random(4);
  const Placement odd{.offset_bytes = 3, .row_gap_bytes = 1};
  check("mean", noise(random, 1301, 420, pf::gray8), {});
  check("histogram", noise(random, 1301, 420, pf::gray8), {});
  check("histogram", noise(random, 701, 210, pf::bgr8), odd);
  check("histogram(5000)", noise(random, 301, 210, pf::rgba16), {});
  check("gray | box_blur(2) | invert | min", noise(random, 701, 310, pf::rgb8), {});
  check("stddev", noise(random, 701, 210, pf::rgba16s), odd);
  check("stddev", finite_noise(random, 301, 210, pf::rgb32f, true), {});
  check("stddev", finite_noise(random, 701, 210, pf::gray32f, false), {});
}

TEST_P(ReduceAlgorithms, RandomCasesEqualTheReference) {
  for (int i = 0; i < random_case_count(200, 8) && !HasFailure(); ++i) {
    std::seed_seq seed{random_series(), i};
    Random random(seed);
    const pf::Format format = one_of(random, all_formats());
    const std::string text = fmt::format(
        "{} | {}",
        one_of(random, std::array{"copy", "copy", "gray", "invert", "convert(f32)", "box_blur(1)"}),
        one_of(random, std::array{"sum", "mean", "stddev", "min", "max", "count_nonzero",
                                  "histogram", "histogram(77)", "histogram(20000)"}));
    const Placement placement = Placement::any(random);
    for (const auto& [width, height] : {std::pair{3000, 4}, std::pair{40, 90}}) {
      const int w = between(random, 1, width);
      const int h = between(random, 1, height);
      const bool is_finite = format.sample == pf::Sample::f32 && between(random, 0, 3) != 0;
      check(
          text,
          is_finite ? finite_noise(random, w, h, format, i % 2 == 0) : noise(random, w, h, format),
          placement);
    }
  }
}

TEST_P(ReduceAlgorithms, RandomNamedInputsEqualTheReference) {
  for (int i = 0; i < random_case_count(60, 3) && !HasFailure(); ++i) {
    std::seed_seq seed{random_series(), i};
    Random random(seed);
    const int width = between(random, 1, 1500);
    const int height = between(random, 1, 200);
    const pf::Image first = noise(random, width, height, one_of(random, all_formats()));
    const pf::Image second = noise(random, width, height, one_of(random, all_formats()));
    const Placed placed(second, Placement::any(random));
    const char* const text =
        one_of(random, std::array{"difference($b)",
                                  "box_blur(1) | difference($b) | box_blur(2, border=wrap)",
                                  "difference($b) | difference($a) | invert"});
    SCOPED_TRACE(fmt::format("case {}: {}, on {} and {} with a pixel stride of {}", i, text,
                             to_string(first.format()), to_string(second.format()),
                             placed.view.planes[0].pixel_stride_bytes));
    const auto pipeline = pf::Pipeline::parse(text);
    const pf::RunOptions plain{.inputs = {{"a", first}, {"b", second}}};
    pf::Image expected(width, height, pipeline.output_format(first.format(), plain));
    run_reference(pipeline, first, expected, plain);
    EXPECT_TRUE(
        same_bytes(samples_of(apply(text, first, {.inputs = {{"a", first}, {"b", placed.view}}})),
                   samples_of(expected)));
  }
}

TEST_P(ReduceAlgorithms, TheOutputMayOverlapANamedInput) {
  Bytes ramp(3001);
  std::iota(ramp.begin(), ramp.end(), 0);
  const Buffer buffer(ramp, home());
  pf::View row = pf::host_view(buffer.data(), buffer.size(), 3001, 1, 0, pf::gray8);
  row.memory = home();
  run(pf::difference(pf::named_input("b")), pf::Image(3000, 1, pf::gray8),
      row.region(1, 0, 3000, 1), {.inputs = {{"b", row.region(0, 0, 3000, 1)}}});
  ramp.insert(ramp.begin(), 0);
  ramp.pop_back();
  EXPECT_TRUE(same_bytes(buffer.read(), ramp));
}

TEST_P(ReduceAlgorithms, StreamsLeaveTheirOwnNumbersInDeviceMemory) {
  if (!is_cuda()) GTEST_SKIP() << "skipped: it needs a GPU's memory";
  constexpr int rounds = 8;
  const auto work = [](int level) {
    const Stream stream;
    const pf::Image image = flat_image<std::uint8_t>(512, 64, pf::gray8, level).to(pf::cuda());
    const Buffer values(Bytes(8 * (rounds + 1), 0), pf::Memory::cuda);
    for (int round = 0; round < rounds; ++round) {
      pf::mean().measure_into(
          image, {reinterpret_cast<double*>(values.data()) + round, 1, pf::Memory::cuda},
          {.stream = stream.get()});
    }
    stream.wait();
    Numbers found(rounds + 1);
    std::memcpy(found.data(), values.read().data(), values.size());
    Numbers expected(rounds, level);
    expected.push_back(0);
    EXPECT_EQ(found, expected);
  };
  std::vector<std::jthread> threads;
  for (int level = 1; level <= 4; ++level) threads.emplace_back(work, level);
}

TEST_ON(ReduceAlgorithms, tuned_backends());

}  // namespace
}  // namespace test
