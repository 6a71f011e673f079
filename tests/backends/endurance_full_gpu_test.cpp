// A GPU whose memory is all taken. Run it alone; on the fake driver, set FAKE_CUDA_MEMORY_MIB
// to 64.

#include <functional>

#include <fmt/format.h>

#include "backends/endurance.hpp"

namespace test {
namespace {

// Takes the first GPU's free memory, to the last byte.
class Hoard {
 public:
  Hoard() = default;
  Hoard(const Hoard&) = delete;
  Hoard& operator=(const Hoard&) = delete;
  ~Hoard() = default;

  void take_the_rest() {
    const pf::detail::cuda::Driver& cu = pf::detail::cuda::driver();
    cu.check(cu.cuStreamSynchronize(nullptr), "finish its work");
    if (void* const pool = pf::detail::cuda::Gpu::get(0).pool())
      cu.check(call_driver("cuMemPoolTrimTo", pool, std::size_t{0}), "empty the pool");
    constexpr int largest_log2 = sizeof(std::size_t) == 8 ? 34 : 31;
    for (std::size_t size = std::size_t{1} << largest_log2; size > 0; size /= 2) {
      for (void* address = nullptr; cu.cuMemAlloc_v2(&address, size) == 0; taken_bytes += size)
        blocks_.emplace_back(address,
                             [](void* block) { pf::detail::cuda::driver().cuMemFree_v2(block); });
    }
  }

  std::size_t taken_bytes = 0;

 private:
  pf::detail::cuda::ContextScope scope_ = first_gpu_made_current();
  std::vector<pf::detail::cuda::Owned> blocks_;
};

struct HungryJob {
  const char* name;
  std::function<void()> run;  // Stores into the output.
  pf::Pipeline same_as;
  bool may_fit = false;
};

using EnduranceFullGpu = EnduranceTest;

TEST_P(EnduranceFullGpu, IsAnErrorThatWritesNothingAndTheNextCallWorks) {
  if (is_fake() && free_gpu_bytes() > 256 << 20)
    GTEST_SKIP() << "skipped: set FAKE_CUDA_MEMORY_MIB to 64";
  // The picture is too large for the spare room in any block that a pool can't give back.
  const int side = is_fake() ? 64 : 4096;
  Random random(3);
  const pf::Image picture = noise(random, side, side, pf::rgba8);
  const pf::Image input = picture.to(pf::cuda());
  pf::Image output(side, side, pf::rgba8, pf::cuda());
  const Bytes zeros(output.size_bytes());
  const auto output_bytes = [&] {
    Bytes bytes(output.size_bytes());
    copy_and_wait(bytes.data(), output.data(), bytes.size());
    return bytes;
  };
  const auto keep = [&](const pf::Image& image) {
    copy_and_wait(output.data(), image.data(), output.size_bytes());
  };

  const pf::Pipeline invert = pf::invert();
  const auto two_stages = pf::Pipeline::parse("box_blur(2) | median(1)");
  const auto blur = pf::Pipeline::parse("gaussian_blur(1.5)");
  const auto same_kernel_as_blur = pf::Pipeline::parse("gaussian_blur(1.49)");
  const auto never_run = pf::Pipeline::parse("map(v * x / width) | sepia");
  const Stream stream;
  const std::vector<pf::BatchItem> items{{input, output}};
  for (const pf::Pipeline& pipeline : {invert, two_stages, same_kernel_as_blur})
    pipeline.run(input, output);
  const std::vector<HungryJob> jobs{
      {"an image", [&] { keep(picture.to(pf::cuda())); }, pf::copy()},
      {"a new result", [&] { keep(invert(input)); }, invert},
      {"scratch memory", [&] { two_stages.run(input, output); }, two_stages},
      {"scratch memory on a stream",
       [&] {
         two_stages.run(input, output, {.stream = stream.get()});
         stream.wait();
       },
       two_stages},
      {"a host picture", [&] { invert.run(picture, output); }, invert},
      {"a table", [&] { blur.run(input, output); }, blur},
      {"a batch", [&] { pf::run_batch(two_stages, items); }, two_stages},
      {"a prepared batch", [&] { pf::PreparedBatch(two_stages, items).run(); }, two_stages},
      {"strips", [&] { keep(invert(picture, {.device = pf::cuda()})); }, invert, true},
      // The driver may have room for code already.
      {"a first kernel", [&] { never_run.run(input, output); }, never_run, true},
      {"no memory", [&] { invert.run(input, output); }, invert, true}};
  const auto expect_right = [&](const HungryJob& job) {
    EXPECT_TRUE(output_bytes() == samples_of(job.same_as(picture, {.device = pf::cpu()})));
  };

  int refused = 0;
  {
    Hoard hoard;
    for (const HungryJob& job : jobs) {
      SCOPED_TRACE(job.name);
      copy_and_wait(output.data(), zeros.data(), zeros.size());
      hoard.take_the_rest();
      try {
        job.run();
        fmt::print("{}: it fitted\n", job.name);
        EXPECT_TRUE(job.may_fit);
        expect_right(job);
      } catch (const pf::Error& error) {
        fmt::print("{}: {}\n", job.name, error.what());
        EXPECT_EQ(error.code(), pf::ErrorCode::out_of_memory);
        EXPECT_NE(&job, &jobs.back());
        EXPECT_TRUE(output_bytes() == zeros);
        ++refused;
      }
    }
    fmt::print("with {} MiB taken, {} of {} jobs were refused\n", hoard.taken_bytes >> 20, refused,
               jobs.size());
  }
  for (const HungryJob& job : jobs) {
    SCOPED_TRACE(std::string(job.name) + ", afterwards");
    copy_and_wait(output.data(), zeros.data(), zeros.size());
    job.run();
    expect_right(job);
  }
  fmt::print("with that freed, {} jobs ran\n", jobs.size());
}

TEST_ON(EnduranceFullGpu, std::vector{tuned_backends().back()});

}  // namespace
}  // namespace test
