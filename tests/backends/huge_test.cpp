// Pictures of more than 2^31 pixels. They take 5 GB, so PIXFUSE_TEST_HUGE must be set.

#include <cstdlib>
#include <numeric>

#include "backend/cuda/runtime/gpu.hpp"
#include "support/backend.hpp"

namespace test {
namespace {

class Huge : public BackendTest {
 protected:
  static constexpr int side = 46592;

  void SetUp() override {
    if (std::getenv("PIXFUSE_TEST_HUGE") == nullptr)
      GTEST_SKIP() << "skipped: set PIXFUSE_TEST_HUGE";
    BackendTest::SetUp();
    if (IsSkipped()) return;
    if (is_cuda() && gpu_is_fake()) GTEST_SKIP() << "skipped: the fake driver is too slow";
    Random random(1);
    const Bytes line = samples_of(noise(random, 2 * side, 1, pf::gray8));
    std::vector<int> sums(line.size() + 1);
    std::inclusive_scan(line.begin(), line.end(), sums.begin() + 1, std::plus(), 0);
    picture = pf::Image(side, side, pf::gray8);
    for (std::size_t y = 0; y < side; ++y) {
      const std::size_t start = y * 7919 % side;
      std::memcpy(static_cast<std::uint8_t*>(picture.data()) + y * side, &line[start], side);
      total += sums[start + side] - sums[start];
    }
  }

  // The last rows lie past 2^31 bytes.
  static pf::View corner(const pf::View& view, int size) {
    return view.region(view.width - size, view.height - size, size, size);
  }

  void expect_corner(const pf::Pipeline& pipeline, const pf::Image& result) const {
    const pf::Image expected = reference_result(pipeline, pf::Image(corner(picture, 256)));
    EXPECT_TRUE(same_bytes(samples_of(pf::Image(corner(result, 64))),
                           samples_of(pf::Image(corner(expected, 64)))))
        << pipeline.text();
  }

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes)
  pf::Image picture;
  double total = 0;
  // NOLINTEND(misc-non-private-member-variables-in-classes)
};

TEST_P(Huge, PicturesGoThroughEachSkeleton) {
  const pf::Device device = is_cuda() ? pf::cuda() : pf::cpu();
  const pf::Image on_gpu = is_cuda() ? picture.to(device) : pf::Image();
  const pf::Image& input = is_cuda() ? on_gpu : picture;
  for (const char* const text :
       {"invert", "box_blur(5)", "box_blur(25)", "gaussian_blur(2)", "median(1)", "dilate(9)",
        "resize(scale=0.5, filter=lanczos)", "transpose", "pad(3)",
        "flip(both) | erode(1) | flip(both)", "warp_affine([1, 0, 2.5, 0, 1, 1.25])"}) {
    const auto pipeline = pf::Pipeline::parse(text);
    expect_corner(pipeline, pipeline(input, {.device = device}));
  }
  EXPECT_EQ(measure("sum", input), std::vector{total});
  const std::vector<double> counts = measure("histogram", input);
  EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), 0.0), 1.0 * side * side);
}

TEST_P(Huge, PicturesPassThroughAGpuThatHasNoRoomForThem) {
  if (!is_cuda()) GTEST_SKIP() << "skipped: it is about a GPU's memory";
  const pf::Pipeline blur = pf::box_blur(5);
  std::size_t free_bytes = 0;
  std::size_t all_bytes = 0;
  const pf::detail::cuda::ContextScope scope(pf::detail::cuda::Gpu::get(0).context());
  ASSERT_EQ(call_driver("cuMemGetInfo_v2", &free_bytes, &all_bytes), 0);
  const pf::Image hoard(1 << 20, static_cast<int>(free_bytes >> 20) - 500, pf::gray8, pf::cuda());
  // A timed run tries the whole picture first.
  pf::Timing timing;
  for (pf::Timing* const timed : {&timing, static_cast<pf::Timing*>(nullptr)})
    expect_corner(blur, blur(picture, {.device = pf::cuda(), .timing = timed}));
}

TEST_ON(Huge, (std::vector{cpu_backends().front(), tuned_backends().back()}));

}  // namespace
}  // namespace test
