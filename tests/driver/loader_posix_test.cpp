// What a loader asks of the driver, and how it meets the driver's failures.

#include "fake_cuda/control.hpp"
#include "support/datasets.hpp"
#include "support/expect.hpp"
#include "support/gpu.hpp"

namespace test {
namespace {

Files small_jpegs() {
  Random random(2);
  return {pf::encode(noise(random, 40, 24, pf::rgb8), pf::FileFormat::jpeg),
          pf::encode(noise(random, 21, 33, pf::gray8), pf::FileFormat::jpeg)};
}

std::size_t items_in_an_epoch(pf::Loader& loader, std::uint64_t epoch) {
  loader.start(epoch);
  std::size_t count = 0;
  while (const auto batch = loader.next()) count += batch->items.size();
  return count;
}

TEST(GpuLoader, ItemsThatDrewDifferentStepsShareLaunchesAndKernels) {
  isolated([] {
    fake_cuda::Control& state = fake_cuda::control();
    const auto pipeline = pf::Pipeline::parse(
        "random_resized_crop(8) | random_flip | one_of(invert, gray, flip(vertical)) | maybe(0.5, "
        "invert) | one_of(gray, invert) | normalize | random_erase");
    pf::Loader loader(dataset_of(small_jpegs(), 100), pipeline,
                      {.batch_size = 100, .device = pf::cuda()});
    EXPECT_EQ(items_in_an_epoch(loader, 0), 100);
    const int modules = state.modules;
    state.launches = 0;
    for (int epoch = 1; epoch <= 3; ++epoch) EXPECT_EQ(items_in_an_epoch(loader, epoch), 100);
    EXPECT_EQ(state.modules, modules);
    // The decoder's launches, one for each of the six branches, and one before and after them.
    EXPECT_LE(state.launches, 3 * 16);
    EXPECT_EQ(state.allocations, state.retains);
  });
}

TEST(GpuLoader, ReportsEachFailedCallOfTheDriverAndLeaksNothing) {
  isolated([] {
    fake_cuda::Control& state = fake_cuda::control();
    pf::Loader loader(dataset_of(small_jpegs(), 2), pf::random_resized_crop(8),
                      {.batch_size = 2, .device = pf::cuda(), .threads = 1});
    EXPECT_EQ(items_in_an_epoch(loader, 0), 2);
    int failures = 0;
    for (const char* const prefix :
         {"cuMemAlloc", "cuLaunch", "cuMemcpy", "cuStreamSynchronize", "cuStreamCreate"}) {
      state.failing_prefix = prefix;
      state.failing_call = 0;
      do {
        ++state.failing_call;
        state.calls = 0;
        try {
          EXPECT_EQ(items_in_an_epoch(loader, 0), 2);
        } catch (const pf::Error&) {
          ++failures;
        }
        EXPECT_TRUE(loader.skipped().empty()) << state.failed_call;
        EXPECT_EQ(state.allocations, state.retains) << state.failed_call;
      } while (state.calls >= state.failing_call);
    }
    EXPECT_GT(failures, 10);
  });
}

}  // namespace
}  // namespace test
