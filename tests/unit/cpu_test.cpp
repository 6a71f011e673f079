#include <thread>

#include "base/thread_pool.hpp"
#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

using pf::detail::parallel_for;

TEST(ThreadPool, RunsEachTaskOnceAndPassesOnAFailure) {
  std::vector<int> runs(1000);
  parallel_for(1000, 4, [&](std::int64_t task) { ++runs[task]; });
  EXPECT_EQ(runs, std::vector<int>(1000, 1));
  EXPECT_THROW(
      parallel_for(1000, 4, [&](std::int64_t task) { static_cast<void>(runs.at(task * 2)); }),
      std::out_of_range);
}

TEST(Cpu, TheThreadCountChangesNoByte) {
  Random random(12);
  const pf::Image image = noise(random, 900, 700, pf::rgba8);
  const auto pipeline =
      pf::Pipeline::parse("box_blur(3, border=wrap) | convert(f32) | box_blur(6, border=reflect)");
  const Bytes expected = samples_of(pipeline(image, {.threads = 1}));
  for (const int threads : {2, 7, 64})
    EXPECT_TRUE(same_bytes(samples_of(pipeline(image, {.threads = threads})), expected));
}

TEST(Cpu, ACheckThatThrowsStopsTheRunOnEveryThread) {
  struct Stopped {};
  const pf::Image image = pf::Pipeline::parse("noise(2000, 2000)")(pf::View{});
  const auto pipeline = pf::Pipeline::parse("bilateral(20, 30)");
  const std::thread::id caller = std::this_thread::get_id();
  for (const int threads : {1, 3}) {
    int checks = 0;
    const pf::Interruptible interruptible([&] {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      ++checks;
      throw Stopped{};
    });
    EXPECT_THROW(static_cast<void>(pipeline(image, {.threads = threads})), Stopped);
    EXPECT_THROW(interruptible.throw_if_stopped(), Stopped);
    EXPECT_EQ(checks, 1);
  }
  EXPECT_NO_THROW(static_cast<void>(pf::Pipeline::parse("invert")(image)));
}

}  // namespace
}  // namespace test
