// The other things that the build makes: examples, generated files and the shared library.

#include <dlfcn.h>

#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

TEST(Programs, TheSampleIsWhatItsProgramDrawsAndTheExampleSoftensIt) {
  const TemporaryFolder folder;
  ASSERT_EQ(run_program({PROGRAMS "/draw_sample", folder / "drawn.png"}).status, 0);
  const pf::Image sample = pf::load(SOURCE "/examples/sample.png");
  EXPECT_TRUE(same_bytes(samples_of(pf::load(folder / "drawn.png")), samples_of(sample)));
  ASSERT_EQ(run_program({PROGRAMS "/soften", folder / "drawn.png", folder / "soft.png"}).status, 0);
  EXPECT_TRUE(same_bytes(samples_of(pf::load(folder / "soft.png")),
                         samples_of(reference_result(pf::gray() | pf::box_blur(5), sample))));
}

TEST(Programs, TheOperatorReferenceIsUpToDate) {
  EXPECT_EQ(run_program({PROGRAMS "/operator_reference"}).out,
            read_text(SOURCE "/docs/operators.md"))
      << "run build/release/bin/operator_reference > docs/operators.md";
}

TEST(Programs, TheLibrarysThreadsSurviveItsUnloading) {
  const auto thread_count = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  std::vector<std::ptrdiff_t> counts;
  for (int round = 0; round < 5; ++round) {
    void* const plugin = dlopen(PLUGIN, RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(plugin, nullptr) << dlerror();
    EXPECT_EQ(reinterpret_cast<int (*)()>(dlsym(plugin, "use_threads"))(), 255);
    dlclose(plugin);
    counts.push_back(thread_count());
  }
  EXPECT_GE(counts.front(), 4);
  EXPECT_EQ(counts.back(), counts.front());
}

}  // namespace
}  // namespace test
