#include <sys/resource.h>

#include <atomic>
#include <cstring>
#include <thread>
#include <tuple>

#include "base/thread_pool.hpp"
#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

using pf::detail::parallel_for;

// Each of two tasks waits for the other, so this returns only if two threads take part.
void meet_on_two_threads() {
  std::atomic<int> arrived = 0;
  parallel_for(2, 2, [&](std::int64_t /*task*/) {
    for (++arrived; arrived < 2;) std::this_thread::yield();
  });
}

TEST(ThreadPool, AForkedChildGetsWorkersOfItsOwn) {
#if defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "skipped: ThreadSanitizer allows no threads in a forked child";
#endif
  meet_on_two_threads();
  EXPECT_EQ(42, in_child([] {
              meet_on_two_threads();
              return 42;
            }));
}

TEST(Cpu, AChildForkedWhileAnotherThreadRunsPipelinesCanRunThem) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "skipped: a sanitizer's allocator doesn't survive such a fork";
#endif
  const pf::Pipeline invert = pf::resize({.width = 3}) | pf::invert();
  const pf::Image black(1, 1, pf::gray8);
  const auto first_sample = [&] { return samples_of(invert(black)).front(); };
  EXPECT_EQ(first_sample(), 255);
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) first_sample();
  });
  for (int round = 0; round < 1000; ++round) ASSERT_EQ(in_child(first_sample), 255);
}

TEST(Cpu, ARunNeedsMemoryForStripsOnly) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "skipped: a sanitizer holds on to freed memory";
#endif
  // This runs in a child, whose peak memory is counted afresh.
  EXPECT_EQ(0, in_child([] {
              const auto peak_kib = [] {
                rusage usage{};
                getrusage(RUSAGE_SELF, &usage);
                return usage.ru_maxrss;
              };
              pf::Image input(4000, 16000, pf::rgb8);
              pf::Image output(4000, 16000, pf::rgb8);
              for (pf::Image* const image : {&input, &output})
                std::memset(image->data(), 1, image->size_bytes());
              const std::array texts{"gray | box_blur(5) | threshold(128)", "box_blur(25)",
                                     "convert(f32) | box_blur(5)",
                                     "box_blur(2, border=wrap) | box_blur(5, border=wrap)"};
              // Small runs page the library's code in, which would otherwise count too.
              for (const char* const text : texts)
                std::ignore = pf::Pipeline::parse(text)(pf::Image(99, 99, pf::rgb8));
              const auto before_kib = peak_kib();
              for (const char* const text : texts) {
                pf::Pipeline::parse(text).run(input, output, {.threads = 2});
                EXPECT_LT(peak_kib() - before_kib, 16 << 10) << text << ", on images of 187500 KiB";
              }
              return 0;
            }));
}

}  // namespace
}  // namespace test
