// What pixfuse asks of nvJPEG, against the fake one.

#include <thread>

#include "codec/jpeg/nvjpeg.hpp"
#include "fake_cuda/control.hpp"
#include "support/expect.hpp"
#include "support/gpu.hpp"

namespace test {
namespace {

class JpegFiles : public testing::Test {
 protected:
  void SetUp() override {
    pf::save(flat_image<std::uint8_t>(16, 8, pf::gray8, 100), folder_ / "in.jpg");
  }

  void invert_with(const pf::GpuJpeg& jpeg, int number = 0) const {
    const auto output = folder_ / (std::to_string(number) + ".jpg");
    jpeg.run_file(pf::invert(), folder_ / "in.jpg", output);
    EXPECT_EQ(samples_of(pf::load(output)), Bytes(128, 155));
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(JpegFiles, OfManyThreadsShareBatches) {
  isolated([&] {
    fake_cuda::Control& state = fake_cuda::control();
    {
      const pf::GpuJpeg jpeg;
      invert_with(jpeg);
      state.jpeg_batch_ms = 300;
      std::vector<std::jthread> callers;
      callers.reserve(15);
      for (int i = 0; i < 15; ++i) callers.emplace_back([&, i] { invert_with(jpeg, i); });
    }
    EXPECT_EQ(state.decoded_jpegs, 16);
    EXPECT_EQ(state.encoded_jpegs, 16);
    EXPECT_LE(state.jpeg_batches, 8);
    EXPECT_EQ(state.jpeg_handles, 0);
    EXPECT_EQ(state.allocations, state.retains);
  });
}

TEST_F(JpegFiles, SurviveEachFailedCallOfNvjpegOrReportIt) {
  for (const bool has_engines : {true, false}) {
    isolated([&] {
      fake_cuda::Control& state = fake_cuda::control();
      state.has_jpeg_engines = has_engines;
      state.failing_prefix = "nvjpeg";
      do {
        state.calls = 0;
        ++state.failing_call;
        try {
          invert_with(pf::GpuJpeg());
        } catch (const pf::Error& error) {
          EXPECT_TRUE(contains(state.failed_call, {"Create"})) << error.what();
        }
        EXPECT_EQ(state.jpeg_handles, 0);
        EXPECT_EQ(state.allocations, state.retains);
        EXPECT_EQ(fake_cuda::context_depth(), 0);
      } while (state.calls >= state.failing_call);
      EXPECT_GT(state.failing_call, 10);
      EXPECT_EQ(state.jpeg_batches > 0, has_engines);
    });
  }
}

TEST_F(JpegFiles, AreDecodedThereForAThumbnailButNotIfTheGpuIsFull) {
  isolated([] {
    const TemporaryFolder folder;
    pf::save(flat_image<std::uint8_t>(2000, 2000, pf::gray8, 100), folder / "in.jpg");
    const pf::GpuJpeg jpeg;
    EXPECT_EQ(jpeg.run_file(pf::thumbnail(8), folder / "in.jpg", folder / "small.jpg").width, 8);
    EXPECT_EQ(fake_cuda::control().decoded_jpegs, 1);
    fake_cuda::control().memory_bytes = 7000000;
    pf::save(pf::load(folder / "in.jpg"), folder / "in.pgm");
    for (const char* const name : {"in.jpg", "in.pgm"}) {
      jpeg.run_file(pf::invert(), folder / name, folder / "out.jpg");
      EXPECT_TRUE(samples_of(pf::load(folder / "out.jpg")) == Bytes(4000000, 155));
    }
    EXPECT_EQ(fake_cuda::control().encoded_jpegs, 1);
  });
}

TEST_F(JpegFiles, ThatWouldOverflowTheEncoderNeverReachIt) {
  isolated([] {
    pf::detail::cuda::Nvjpeg nvjpeg(0);
    // Each row is the same memory.
    pf::Image row(27200, 1, pf::gray8, pf::cuda());
    pf::View picture = row;
    picture.planes[0].row_stride_bytes = 0;
    for (const int height : {8, 13272}) {
      picture.height = height;
      EXPECT_EQ(nvjpeg.encode(picture, {90, {}, false}).has_value(), height == 8);
    }
    EXPECT_EQ(fake_cuda::control().encoded_jpegs, 1);
  });
}

TEST_F(JpegFiles, NeedNvjpegAndAGpuThatHasNotBeenReset) {
  isolated([&] {
    setenv("PIXFUSE_NVJPEG", "/nowhere/libnvjpeg.so.13", 1);
    EXPECT_TRUE(refuses([] { return pf::GpuJpeg(); }, pf::ErrorCode::device_unavailable,
                        {"nvJPEG", "13.x", "PIXFUSE_NVJPEG"}));
    EXPECT_TRUE(
        refuses([] { return pf::GpuJpeg(pf::cpu()); }, pf::ErrorCode::invalid_argument, {"cpu"}));
    unsetenv("PIXFUSE_NVJPEG");
    const pf::GpuJpeg jpeg;
    reset_gpu();
    EXPECT_TRUE(refuses([&] { invert_with(jpeg); }, pf::ErrorCode::device_failure, {"reset"}));
    invert_with(pf::GpuJpeg());
  });
}

}  // namespace
}  // namespace test
