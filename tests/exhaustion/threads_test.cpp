// A system that has no more threads to give.

#include <pthread.h>

#include <thread>

#include "exhaustion/jobs.hpp"

namespace test {
namespace {

// Makes new threads fail to start, by asking for a default stack that no address space has room
// for.
void allow_new_threads(bool allow) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, allow ? 8 << 20 : SIZE_MAX / 4);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

std::ptrdiff_t running_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

std::string results_on(int threads, const pf::Image& picture) {
  const TemporaryFolder folder;
  const pf::RunFileOptions options{.load = {.threads = threads},
                                   .run = {.threads = threads},
                                   .save = {.threads = threads, .sync = false}};
  const pf::Pipeline blur = pf::box_blur(2);
  pf::save(blur(picture, options.run), folder / "a.png", options.save);
  pf::run_file(blur, folder / "a.png", folder / "b.jpg", options);
  pf::run_file(pf::Pipeline::parse("thumbnail(50)"), folder / "b.jpg", folder / "c.ppm", options);
  return read_text(folder / "a.png") + read_text(folder / "b.jpg") + read_text(folder / "c.ppm") +
         std::to_string(pf::mean().measure(picture, options.run).at(0));
}

TEST(NoThreads, LeaveTheWorkToTheCallerUntilThereAreSome) {
  isolated([] {
    const pf::Image picture = picture_for_jobs(1200, 1000, pf::rgb8);
    const std::string expected = results_on(1, picture);
    allow_new_threads(false);
    EXPECT_THROW(std::jthread([] {}), std::system_error);
    EXPECT_TRUE(results_on(4, picture) == expected);
    EXPECT_EQ(running_threads(), 1);
    allow_new_threads(true);
    EXPECT_TRUE(results_on(4, picture) == expected);
    EXPECT_EQ(running_threads(), 4);
  });
}

}  // namespace
}  // namespace test
