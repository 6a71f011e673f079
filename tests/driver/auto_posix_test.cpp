// What the device auto does with host pictures. As in the other driver tests, only forked children
// start CUDA.

#include <pixfuse/warm_up.hpp>

#include "fake_cuda/control.hpp"
#include "support/expect.hpp"
#include "support/gpu.hpp"

namespace test {
namespace {

class Auto : public testing::Test {
 protected:
  void warm() { pf::warm_up(pipeline_, image_).get(); }

  /// Runs in place, and returns whether the GPU did it.
  bool used_gpu() {
    const int launches = fake_cuda::control().launches;
    Bytes expected = samples_of(image_);
    for (std::uint8_t& sample : expected) sample = 255 - sample;
    pipeline_.run(image_, image_, {.threads = 1});
    EXPECT_TRUE(samples_of(image_) == expected);
    return fake_cuda::control().launches > launches;
  }

  void expect_only_cpu() {
    for (int run = 0; run < 20; ++run) EXPECT_FALSE(used_gpu());
  }

 private:
  // This pipeline inverts, and is slow enough on any CPU to make a GPU worth trying.
  pf::Pipeline pipeline_ = pf::Pipeline::parse("map(1 - v + sin(x) / 100000)");
  pf::Image image_ = flat_image<std::uint8_t>(512, 512, pf::gray8, 9);
};

TEST_F(Auto, TriesAGpuThatWasWarmedAfterTimingTheCpu) {
  isolated([&] {
    warm();
    EXPECT_FALSE(used_gpu());
    EXPECT_FALSE(used_gpu());
    EXPECT_TRUE(used_gpu());
    EXPECT_EQ(fake_cuda::control().modules, 1);
    isolated([&] { expect_only_cpu(); });
  });
}

TEST_F(Auto, TheCpuServesWhileTheGpuWarms) {
  isolated([&] {
    const pf::Image other(8, 8, pf::rgb16);
    std::future<void> warming = pf::warm_up(pf::invert(), other);
    do {
      EXPECT_FALSE(used_gpu());
    } while (warming.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
    warming.get();
    expect_only_cpu();
    EXPECT_EQ(fake_cuda::control().modules, 1);
  });
}

TEST_F(Auto, CopyingAndSavingAHostImageNeverTryTheGpu) {
  isolated([] {
    const pf::Image image(3000, 1000, pf::bgr8);
    for (const pf::Format format : {pf::bgr8, pf::rgb8}) {
      pf::copy().prepare(image, pf::Image(3000, 1000, format), {.device = pf::cuda()});
    }
    for (int round = 0; round < 3; ++round)
      EXPECT_GT(pf::encode(pf::Image(image), pf::FileFormat::ppm).size(), image.size_bytes());
    EXPECT_EQ(fake_cuda::control().launches, 0);
  });
}

TEST_F(Auto, KeepsToTheCpuIfTheGpuIsFullOrWasResetOrIsMissing) {
  isolated([&] {
    warm();
    fake_cuda::control().memory_bytes = 1000;
    expect_only_cpu();
  });
  isolated([&] {
    warm();
    reset_gpu();
    expect_only_cpu();
    EXPECT_EQ(fake_cuda::control().retains, 1);
  });
  isolated([&] {
    fake_cuda::control().gpus = 0;
    EXPECT_TRUE(refuses([&] { warm(); }, pf::ErrorCode::device_unavailable, {"no GPU"}));
    expect_only_cpu();
  });
}

}  // namespace
}  // namespace test
