// Streams, device memory and its misuse, on a real GPU or the fake driver.

#include <array>
#include <thread>

#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

using Cuda = BackendTest;
constexpr pf::ErrorCode invalid = pf::ErrorCode::invalid_argument;

void expect_next_call_works() {
  const pf::Image on_gpu = image_of(2, 1, pf::gray8, Bytes{1, 2}).to(pf::cuda());
  EXPECT_EQ(samples_of(pf::invert()(on_gpu).to(pf::cpu())), (Bytes{254, 253}));
}

TEST_P(Cuda, OnePipelineOnTwoStreamsGivesWhatItGivesAlone) {
  // Two stages and an edge copy, so that each run has scratch memory of its own.
  const pf::Pipeline pipeline = pf::box_blur(9) | pf::box_blur(5);
  Random random(8);
  const std::array<Stream, 2> streams{Stream(), Stream()};
  std::vector<pf::Image> inputs;
  std::vector<pf::Image> outputs;
  for (int i = 0; i < 8; ++i) {
    inputs.push_back(noise(random, 320, 100, pf::gray8).to(pf::cuda()));
    outputs.emplace_back(320, 100, pf::gray8, pf::cuda());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i)
    pipeline.run(inputs[i], outputs[i], {.stream = streams[i % 2].get()});
  for (const Stream& stream : streams) stream.wait();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_TRUE(same_bytes(samples_of(outputs[i].to(pf::cpu())),
                           samples_of(reference_result(pipeline, inputs[i].to(pf::cpu())))));
  }
}

TEST_P(Cuda, RunsOnAStreamFollowEachOtherThroughPinnedAndOrdinaryMemory) {
  const Stream stream;
  const Buffer pinned(Bytes(4096, 10), pf::Memory::pinned);
  const pf::View view = pf::pinned_view(pinned.data(), pinned.size(), 64, 64, 0, pf::gray8);
  pf::invert().run(view, view, {.stream = stream.get()});
  // The next runs must each wait for the stream's earlier work: one runs on the CPU, and one ends
  // in ordinary memory.
  EXPECT_EQ(samples_of(pf::copy()(view, {.stream = stream.get()})), Bytes(4096, 245));
  pf::invert().run(view, view, {.stream = stream.get()});
  EXPECT_EQ(samples_of(pf::copy()(view, {.device = pf::cuda(), .stream = stream.get()})),
            Bytes(4096, 10));
}

TEST_P(Cuda, TheNullStreamOrdersRunsOnAThreadWithNoContext) {
  const Buffer pinned(Bytes(4096, 10), pf::Memory::pinned);
  const pf::View view = pf::pinned_view(pinned.data(), pinned.size(), 64, 64, 0, pf::gray8);
  std::jthread([&] {
    pf::invert().run(view, view, {.stream = nullptr});
    EXPECT_EQ(samples_of(pf::copy()(view, {.stream = nullptr})), Bytes(4096, 245));
  }).join();
}

TEST_P(Cuda, AnImageOnTheGpuStartsAtZeroAndItsResultStaysThere) {
  const pf::Image image(5, 3, pf::gray8, pf::cuda());
  pf::Timing timing;
  const pf::Image result = pf::invert()(image, {.timing = &timing});
  EXPECT_EQ(result.device(), pf::cuda(0));
  EXPECT_EQ(samples_of(pf::Image(result).to(pf::cpu())), Bytes(15, 255));
  EXPECT_TRUE(contains(timing.device, {"cuda:0 ("}));
  EXPECT_GT(timing.compute_ms, 0);
}

TEST_P(Cuda, AHostPointerPassedAsDeviceOrPinnedMemoryIsAnError) {
  Bytes host(16, 7);
  const Buffer pinned(host, pf::Memory::pinned);
  pf::Image good(4, 4, pf::gray8, pf::cuda());
  for (std::uint8_t* const data : {host.data(), pinned.data()}) {
    const pf::View wrong = pf::device_view(data, 16, 4, 4, 0, pf::gray8);
    EXPECT_TRUE(refuses([&] { pf::invert().run(wrong, good); }, invalid,
                        {"input", "isn't CUDA device memory", "host_view"}));
    EXPECT_TRUE(refuses([&] { pf::invert().run(good, wrong); }, invalid,
                        {"output", "isn't CUDA device memory"}));
    EXPECT_TRUE(
        refuses([&] { return pf::invert()(wrong); }, invalid, {"isn't CUDA device memory"}));
  }
  EXPECT_TRUE(
      refuses([&] { pf::invert().run(good, pf::pinned_view(host.data(), 16, 4, 4, 0, pf::gray8)); },
              invalid, {"isn't pinned"}));
  EXPECT_EQ(host, Bytes(16, 7));
  expect_next_call_works();
}

TEST_P(Cuda, ADevicePointerPassedAsHostMemoryIsAnError) {
  pf::Image on_gpu(4, 4, pf::gray8, pf::cuda());
  const pf::View wrong = pf::host_view(on_gpu.data(), 16, 4, 4, 0, pf::gray8);
  for (const pf::Device device : {pf::automatic(), pf::cpu(), pf::cuda()}) {
    EXPECT_TRUE(refuses([&] { pf::invert().run(wrong, wrong, {.device = device}); }, invalid,
                        {"cuda:0", "device_view"}));
  }
  EXPECT_TRUE(refuses([&] { pf::invert().run(on_gpu, on_gpu, {.device = pf::cpu()}); }, invalid,
                      {"auto or cuda"}));
  expect_next_call_works();
}

TEST_P(Cuda, ADeviceBufferSmallerThanItsViewIsAnError) {
  const Buffer plain(Bytes(std::size_t{640} * 480, 0), pf::Memory::cuda);
  const Buffer pooled = Buffer::from_pool(plain.size());
  for (const Buffer* const buffer : {&plain, &pooled}) {
    const auto refused = [&](std::size_t claimed_bytes, std::ptrdiff_t stride,
                             std::initializer_list<std::string_view> parts) {
      const pf::View view =
          pf::device_view(buffer->data(), claimed_bytes, 640, 480, stride, pf::rgba8);
      return refuses([&] { pf::invert().run(view, view); }, invalid, parts);
    };
    EXPECT_TRUE(refused(307200, 0, {"needs 1228800 bytes", "has 307200"}));
    EXPECT_TRUE(refused(1228800, 0, {"needs 1228800 bytes", "allocation has only 307200"}));
    EXPECT_TRUE(refused(1228800, -2560, {"before its CUDA allocation"}));
    const pf::View fitting = pf::device_view(buffer->data(), 307200, 640, 480, 0, pf::gray8);
    pf::threshold(-1).run(fitting, fitting);
    EXPECT_EQ(buffer->read(), Bytes(307200, 255));
  }
}

TEST_P(Cuda, AGpuThatIsNotThereOrMemoryThatIsNotIsAnError) {
  EXPECT_TRUE(refuses([] { return pf::Image(1, 1, pf::gray8, pf::cuda(99)); },
                      pf::ErrorCode::device_unavailable, {"no cuda:99"}));
  EXPECT_TRUE(refuses([] { return pf::Image(1 << 20, 1 << 20, pf::gray8, pf::cuda()); },
                      pf::ErrorCode::out_of_memory, {"1099511627776 bytes"}));
  expect_next_call_works();
}

#if !defined(_WIN32)
TEST_P(Cuda, AForkedChildIsToldToUseTheCpu) {
  expect_next_call_works();
  EXPECT_EQ(0, in_child([] {
              const pf::Image image(2, 2, pf::gray8);
              EXPECT_TRUE(refuses([&] { return pf::invert()(image, {.device = pf::cuda()}); },
                                  pf::ErrorCode::device_unavailable, {"forked"}));
              EXPECT_EQ(samples_of(pf::invert()(image)), Bytes(4, 255));
              return 0;
            }));
}
#endif

TEST_P(Cuda, WorksAgainAfterTheCallerResetsTheDevice) {
  const pf::Image image = flat_image<std::uint8_t>(40, 40, pf::gray8, 9);
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(samples_of(apply("box_blur(9)", image)), samples_of(image));
    EXPECT_EQ(measure("sum", image), std::vector{40.0 * 40 * 9});
    reset_gpu();
  }
  expect_next_call_works();
}

TEST_P(Cuda, OffsetsPastFourGibibytesAreRight) {
  if (gpu_is_fake()) GTEST_SKIP() << "skipped: too large for the fake driver";
  constexpr int width = 1 << 16;
  constexpr int height = 23000;
  Random random(9);
  const pf::Image patch = noise(random, 400, 200, pf::rgb8);
  pf::Image input(width, height, pf::rgb8, pf::cuda());
  pf::Image output(width, height, pf::rgb8, pf::cuda());
  const auto corner = [](pf::Image& image, int inset) {
    return image.view().region(width - 400 + inset, height - 200 + inset, 400 - inset, 200 - inset);
  };
  pf::copy().run(patch, corner(input, 0));
  for (const pf::Pipeline& pipeline :
       {pf::invert(), pf::box_blur(5), pf::box_blur(25), pf::box_blur(100)}) {
    pipeline.run(input, output);
    const pf::Image expected = reference_result(pipeline, patch);
    EXPECT_TRUE(same_bytes(samples_of(pf::Image(corner(output, 100))),
                           samples_of(pf::Image(expected.view().region(100, 100, 300, 100)))))
        << pipeline.text();
  }
}

TEST_ON(Cuda, std::vector{tuned_backends().back()});

}  // namespace
}  // namespace test
