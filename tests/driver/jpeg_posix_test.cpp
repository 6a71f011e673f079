// What JPEG jobs ask of the driver, and how they meet its failures.

#include <thread>

#include "fake_cuda/control.hpp"
#include "support/expect.hpp"
#include "support/gpu.hpp"

namespace test {
namespace {

class JpegFiles : public testing::Test {
 protected:
  void SetUp() override { pf::save(flat_image<std::uint8_t>(16, 8, pf::gray8, 100), input); }

  void invert_with(const pf::GpuJpeg& jpeg, std::size_t number = 0) const {
    const auto output = folder / (std::to_string(number) + ".jpg");
    jpeg.run_file(pf::invert(), input, output, {.save = {.sync = false}});
    EXPECT_EQ(samples_of(pf::load(output)), Bytes(128, 155));
  }

  TemporaryFolder folder;
  std::filesystem::path input = folder / "in.jpg";
};

TEST_F(JpegFiles, OfManyThreadsShareLaunches) {
  isolated([&] {
    fake_cuda::Control& state = fake_cuda::control();
    const pf::GpuJpeg jpeg;
    {
      // The first batches must compile the pipeline's kernel, and the other jobs gather meanwhile.
      std::vector<std::jthread> callers;
      callers.reserve(40);
      for (int i = 0; i < 40; ++i) callers.emplace_back([&, i] { invert_with(jpeg, i); });
    }
    const int together = std::exchange(state.launches, 0);
    invert_with(jpeg);
    EXPECT_LT(together, 30 * state.launches);
    EXPECT_EQ(state.allocations, state.retains);
  });
}

TEST_F(JpegFiles, ReportEachFailedCallOfTheDriver) {
  isolated([&] {
    fake_cuda::Control& state = fake_cuda::control();
    const pf::GpuJpeg jpeg;
    invert_with(jpeg);
    state.failing_prefix = "cu";
    int failures = 0;
    do {
      state.calls = 0;
      ++state.failing_call;
      try {
        invert_with(jpeg);
      } catch (const pf::Error& error) {
        EXPECT_EQ(error.code(), pf::ErrorCode::device_failure) << error.what();
        ++failures;
      }
    } while (state.calls >= state.failing_call);
    EXPECT_GT(failures, 20);
  });
}

TEST_F(JpegFiles, AreLeftToTheCpuIfAGpuThatOnlyHelpsFails) {
  isolated([&] {
    const pf::GpuJpeg jpeg(pf::cuda(), pf::GpuJpeg::Share::as_it_helps);
    fake_cuda::Control& state = fake_cuda::control();
    state.failing_prefix = "cuLaunch";
    state.calls = 0;
    state.failing_call = 1;
    invert_with(jpeg);
    EXPECT_GE(state.calls, 1);
  });
}

TEST_F(JpegFiles, AreCodedOnTheCpuIfTheGpuIsFull) {
  isolated([&] {
    pf::save(flat_image<std::uint8_t>(2000, 2000, pf::gray8, 100), input);
    const pf::GpuJpeg jpeg;
    fake_cuda::control().memory_bytes = 7000000;
    jpeg.run_file(pf::invert(), input, folder / "out.jpg");
    EXPECT_TRUE(samples_of(pf::load(folder / "out.jpg")) == Bytes(4000000, 155));
  });
}

TEST_F(JpegFiles, LeaveNoImagesMemoryBehindThem) {
  isolated([&] {
    const fake_cuda::Control& state = fake_cuda::control();
    // A progressive file spares the fake driver the decoding.
    pf::save(flat_image<std::uint8_t>(2000, 2100, pf::gray8, 100), input, {.effort = 9});
    for (int i = 0; i < 9; ++i) static_cast<void>(pf::load(input, {.device = pf::cuda()}));
    EXPECT_LT(state.used_bytes, 22000000);
  });
}

TEST_F(JpegFiles, NeedAGpuButOutliveItsReset) {
  isolated([&] {
    EXPECT_TRUE(
        refuses([] { return pf::GpuJpeg(pf::cpu()); }, pf::ErrorCode::invalid_argument, {"cpu"}));
    const pf::GpuJpeg jpeg;
    invert_with(jpeg);
    const pf::Image image = jpeg.load(input);
    reset_gpu();
    invert_with(jpeg);
  });
}

// Runs jobs that each seem to take 20 ms on the CPU, until one is given a GPU or `most` have run.
// Returns whether one was.
bool is_helped(std::size_t job_count, std::size_t most) {
  pf::JobQueue queue(job_count, {.threads = 2, .gpu_jpeg_if_long = true});
  std::atomic<bool> has_gpu = false;
  for (std::size_t done = 0; done < most && !has_gpu; ++done) {
    while (queue.has_room()) {
      queue.submit([&](const pf::JobResources& resources) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        if (resources.jpeg != nullptr) has_gpu = true;
      });
    }
    EXPECT_EQ(queue.next().value().status, pf::JobResult::Status::done);
  }
  return has_gpu;
}

TEST_F(JpegFiles, StartAGpuOnlyIfTheyAreMany) {
  isolated([&] {
    EXPECT_FALSE(is_helped(40, 40));
    EXPECT_FALSE(fake_cuda::control().is_started);
    EXPECT_TRUE(is_helped(100000, 20000));
    invert_with(pf::GpuJpeg(pf::cuda(), pf::GpuJpeg::Share::as_it_helps));
    EXPECT_GT(fake_cuda::control().launches, 0);
  });
}

}  // namespace
}  // namespace test
