// Host pictures that go through the GPU a strip at a time.

#include <thread>

#include "backend/cuda/executor.hpp"
#include "backend/cuda/strips.hpp"
#include "image/view.hpp"
#include "run/bind.hpp"
#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

using Strips = BackendTest;
constexpr std::array host_memories{pf::Memory::host, pf::Memory::pinned};

// Runs on the GPU with strips so small that even a small picture is cut.
void run_in_small_strips(const pf::Pipeline& pipeline, const pf::View& input,
                         const pf::View& output, bool is_cut = true) {
  const pf::detail::Binding binding = pf::detail::bind_for_run(pipeline, input, output, {});
  EXPECT_EQ(pf::detail::cuda::Strips::of(binding, 1).has_value(), is_cut) << pipeline.text();
  pf::detail::cuda::run(
      binding, {.gpu = 0, .stream = {}, .waits = true, .timing = nullptr, .least_strip_bytes = 1});
}

// Noise in memory of any kind, and a copy of it for the reference.
class Twins {
 public:
  Twins(Random& random, const Placement& placement, int height, pf::Format format,
        pf::Memory memory)
      : plain_(samples_of(noise(random, static_cast<int>(placement.size_bytes(37, height, format)),
                                1, pf::gray8))),
        buffer_(plain_, memory),
        tested_(placement.view(buffer_.data(), 37, height, format, memory)),
        expected_(placement.view(plain_.data(), 37, height, format, pf::Memory::host)) {}

  [[nodiscard]] const pf::View& tested() const { return tested_; }
  [[nodiscard]] const pf::View& expected() const { return expected_; }
  [[nodiscard]] testing::AssertionResult agree() const {
    return same_bytes(buffer_.read(), plain_);
  }

 private:
  Bytes plain_;
  Buffer buffer_;
  pf::View tested_;
  pf::View expected_;
};

TEST_P(Strips, EachKindOfMemoryGivesTheReferencesBytesInPlaceToo) {
  Random random(1);
  const pf::Pipeline blur = pf::box_blur(2, {.border = pf::Border::reflect});
  // The last strip of 97 rows has fewer than the halo.
  for (const int height : {48, 97, 133}) {
    for (const pf::Memory from : host_memories) {
      const Placement padded{.offset_bytes = 3, .row_gap_bytes = 5, .bottom_up = height == 97};
      const Twins input(random, padded, height, pf::gray8, from);
      for (const pf::Memory to : host_memories) {
        const Twins output(random, {.bottom_up = height > 48}, height, pf::gray8, to);
        run_in_small_strips(blur, input.tested(), output.tested());
        run_reference(blur, input.expected(), output.expected());
        EXPECT_TRUE(output.agree()) << height;
      }
      run_in_small_strips(blur, input.tested(), input.tested());
      run_reference(blur, pf::Image(input.expected()), input.expected());
      EXPECT_TRUE(input.agree()) << height;
    }
  }
}

TEST_P(Strips, HalosAddUpOverStagesAndTheFormatMayChange) {
  Random random(2);
  const auto pipeline = pf::Pipeline::parse("gray | median(1) | gaussian_blur(1) | colormap");
  const Twins input(random, {.planar = true}, 101, pf::rgb8, pf::Memory::host);
  const Twins output(random, {.planar = true, .row_gap_bytes = 1}, 101, pf::rgba8,
                     pf::Memory::host);
  run_in_small_strips(pipeline, input.tested(), output.tested());
  run_reference(pipeline, input.expected(), output.expected());
  EXPECT_TRUE(output.agree());
}

TEST_P(Strips, WhatCannotBeCutGoesWhole) {
  Random random(3);
  const Twins picture(random, {}, 100, pf::gray8, pf::Memory::host);
  for (const char* const text : {"box_blur(2, border=wrap)", "flip", "map(y / height)"}) {
    const auto pipeline = pf::Pipeline::parse(text);
    const pf::detail::Binding binding =
        pf::detail::bind_for_run(pipeline, picture.tested(), picture.tested(), {});
    EXPECT_FALSE(pf::detail::cuda::Strips::of(binding, 1)) << text;
  }
  // Each strip's result would land on rows that are still to be read.
  run_in_small_strips(pf::invert(), picture.tested().region(0, 0, 37, 70),
                      picture.tested().region(0, 30, 37, 70), false);
  run_reference(pf::invert(), pf::Image(picture.expected().region(0, 0, 37, 70)),
                picture.expected().region(0, 30, 37, 70));
  EXPECT_TRUE(picture.agree());
}

TEST_P(Strips, MoreCallersThanTransferSlotsTakeTurns) {
  std::vector<std::jthread> callers;
  callers.reserve(8);
  for (int seed = 0; seed < 8; ++seed) {
    callers.emplace_back([seed] {
      Random random(seed);
      pf::Image image = noise(random, 50 + 40 * seed, 60, pf::gray8);
      const pf::Image expected = reference_result(pf::invert(), image);
      run_in_small_strips(pf::invert(), image, image);
      EXPECT_TRUE(same_bytes(samples_of(image), samples_of(expected)));
    });
  }
}

TEST_P(Strips, ALargePinnedImageFollowsItsStreamIntoOrdinaryMemory) {
  constexpr int side = 1800;
  pf::Image pinned = pf::Image::pinned(side, side, pf::gray8);
  EXPECT_EQ(pinned.view().memory, pf::Memory::pinned);
  EXPECT_EQ(pinned.device(), pf::cpu());
  const Stream stream;
  const pf::View corner = pinned.view().region(side - 1, side - 1, 1, 1);
  pf::invert().run(corner, corner, {.stream = stream.get()});
  Bytes expected(pinned.size_bytes(), 255);
  expected.back() = 0;
  EXPECT_TRUE(same_bytes(
      samples_of(pf::invert()(pinned, {.device = pf::cuda(), .stream = stream.get()})), expected));
  EXPECT_EQ(pf::Image(pinned).view().memory, pf::Memory::host);
  EXPECT_TRUE(refuses([] { return pf::Image::pinned(1, 1, pf::gray8, pf::cpu()); },
                      pf::ErrorCode::invalid_argument, {"the device is cpu", "cuda:0"}));
}

TEST_ON(Strips, std::vector{tuned_backends().back()});

}  // namespace
}  // namespace test
