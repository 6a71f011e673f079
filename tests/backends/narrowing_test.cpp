// Steps before a crop compute only what it keeps, and give the bytes of the reference, which
// computes everything.

#include "ir/narrowing.hpp"

#include <fmt/format.h>

#include "run/bind.hpp"
#include "run/execute.hpp"
#include "support/backend.hpp"

namespace test {
namespace {

// Each {} is a border.
constexpr std::array steps_before_a_crop{
    "box_blur(5, border={})",
    "gaussian_blur(2, border={}) | median(1)",
    "unsharp(1.5, border={})",
    "erode(3, border={}) | flip(both)",
    "resize(scale=1.7, filter=lanczos, border={})",
    "box_blur(1) | resize(scale=0.5, filter=area, border={})",
    "resize(scale=0.6, filter=cubic, border={}) | sharpen",
    "resize(scale=1.3, filter=nearest) | box_blur(2, border={})",
    "dilate(1) | pad(40, border={})",
    "box_blur(1) | rotate(25, filter=cubic, border={})",
    "warp_perspective([1, 0.1, 0, 0, 1, 0, 0.001, 0, 1], border={})",
    "remap(channel(r) | convert(f32) | map(x * 0.9), channel(r) | convert(f32) | map(y + 2), "
    "border={})",
    "box_blur(2, border={}) | transpose",
    "box_blur(2) | map(v * x / width + v[2, -3] * y / height, border={})",
    "box_blur(2, border={}) | composite(flip(horizontal) | erode(1), 9, -7) | add(flip(vertical))",
    "box_blur(1, border={}) | equalize"};

class Narrowing : public BackendTest {
 protected:
  // Resizes are narrowed too, however little that saves.
  static void compare(const pf::Pipeline& pipeline, const pf::Image& input) {
    const pf::Image expected = reference_result(pipeline, input);
    pf::Image result(expected.width(), expected.height(), expected.format());
    pf::detail::Binding binding = pf::detail::bind_for_run(pipeline, input, result, {});
    const auto values = std::make_shared<pf::detail::ItemValues>(*binding.values);
    values->narrowing = pf::detail::narrow(*binding.plan, *values, 0);
    binding.values = values;
    pf::detail::execute(binding, {.device = is_cuda() ? pf::cuda() : pf::cpu()});
    EXPECT_TRUE(same_bytes(samples_of(result), samples_of(expected)))
        << pipeline.text() << " on " << to_string(input.format());
  }
};

TEST_P(Narrowing, RandomCropsAfterEachKindOfStepEqualTheReference) {
  Random random(random_series());
  for (const char* const steps : steps_before_a_crop) {
    for (int round = 0; round < random_case_count(4, 1); ++round) {
      const char* const border =
          one_of(random, std::array{"replicate", "reflect", "reflect101", "wrap", "constant"});
      const auto before = pf::Pipeline::parse(fmt::format(fmt::runtime(steps), border));
      const pf::Image input = noise(
          random, 96, 64, one_of(random, std::array{pf::rgb8, pf::rgba8, pf::gray16, pf::gray32f}));
      const pf::Shape shape = before.output_shape(input);
      // The first two crops lie in opposite corners.
      for (int i = 0; i < 4; ++i) {
        const int width = between(random, 1, shape.width / 2);
        const int height = between(random, 1, shape.height / 2);
        const auto place = [&](int room) { return i < 2 ? i * room : between(random, 0, room); };
        const int x = place(shape.width - width);
        compare(before | pf::crop(x, place(shape.height - height), width, height), input);
      }
    }
  }
}

TEST_P(Narrowing, ACropOfAHugePaddingIsQuick) {
  Random random(3);
  const pf::Image input = noise(random, 5, 4, pf::gray8);
  // Every border repeats after 240 pixels, of which each padding is a multiple. In a 32-bit
  // process, the padded picture must stay under 2 GiB.
  constexpr int huge = sizeof(void*) == 8 ? 1200000 : 21600;
  for (const char* const border : {"replicate", "reflect", "reflect101", "wrap", "constant"}) {
    const auto padded = [&](int size) {
      return fmt::format("pad({}, border={}) | crop(3, {}, 64, 64)", size, border, 2 * size - 100);
    };
    EXPECT_EQ(samples_of(apply(padded(huge), input)),
              samples_of(reference_result(pf::Pipeline::parse(padded(240)), input)));
  }
}

TEST_ON(Narrowing, tuned_backends());

}  // namespace
}  // namespace test
