// The other things that the build makes: examples, generated files and the manual.

#include <fstream>
#include <set>
#include <sstream>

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

TEST(Programs, TheCommandLoadsNoLibraryFromTheCurrentFolder) {
  const TemporaryFolder folder;
  std::ofstream(folder / "libstdc++.so.6") << "This is no library.";
  const std::string command = PROGRAMS "/pixfuse";
  const Outcome outcome = run_program({"env", "-C", folder / "", command, "--version"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST(Programs, TheOperatorReferenceAndItsPicturesAreUpToDate) {
  SCOPED_TRACE("run scripts/update-reference");
  const TemporaryFolder folder;
  const Outcome outcome =
      run_program({PROGRAMS "/operator_reference", SOURCE "/examples/sample.png", folder / ""});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(read_text(folder / "operators.md") == read_text(SOURCE "/docs/operators.md"));

  const auto names_in = [](const std::string& gallery) {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(gallery))
      names.insert(entry.path().filename());
    return names;
  };
  const std::set<std::string> names = names_in(folder / "gallery");
  ASSERT_EQ(names, names_in(SOURCE "/docs/gallery"));
  for (const std::string& name : names) {
    const pf::Image made = pf::load(folder / ("gallery/" + name));
    const pf::Image kept = pf::load(SOURCE "/docs/gallery/" + name);
    EXPECT_EQ(made.width(), kept.width()) << name;
    EXPECT_TRUE(same_bytes(samples_of(made), samples_of(kept))) << name;
  }
}

TEST(Programs, TheCExampleAgreesWithItsOwnLoop) {
  const TemporaryFolder folder;
  Random random(5);
  const pf::Image image = noise(random, 301, 200, pf::rgba8);
  pf::save(image, folder / "in.png");
  const Outcome outcome =
      run_program({PROGRAMS "/png_to_gray", folder / "in.png", folder / "out.png"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.out, {"is 1"}));
  EXPECT_TRUE(same_bytes(samples_of(pf::load(folder / "out.png")),
                         samples_of(reference_result(pf::gray(), image))));
}

TEST(Programs, ThePlanarExampleBlursOverItsInput) {
  const TemporaryFolder folder;
  Random random(6);
  const pf::Image image = noise(random, 301, 200, pf::rgb8);
  pf::save(image, folder / "a.tga");
  EXPECT_TRUE(
      contains(run_program({PROGRAMS "/planar_blur", folder / "a.tga"}).out, {" ms on cpu"}));
  EXPECT_TRUE(same_bytes(samples_of(pf::load(folder / "a.tga")),
                         samples_of(reference_result(pf::box_blur(5), image))));
}

TEST(Programs, TheOpenCvExampleKeepsAlphaAndTheCorner) {
  if (!std::filesystem::exists(PROGRAMS "/mat_gray")) GTEST_SKIP() << "skipped: there is no OpenCV";
  // 0.299 × 50 + 0.587 × 100 + 0.114 × 200 is 96.45.
  EXPECT_EQ(run_program({PROGRAMS "/mat_gray"}).out,
            "corner [200, 100, 50, 128]\nmiddle [96, 96, 96, 128]\n");
}

TEST(Programs, TheManPageHasEachCommandAndOption) {
  std::string page = read_text(SOURCE "/packaging/pixfuse.1");
  std::erase(page, '\\');
  const auto help_on = [](const std::string& command) {
    return std::istringstream(run_program({PROGRAMS "/pixfuse", command, "--help"}).out);
  };
  int options = 0;
  std::istringstream commands = help_on("--help");
  for (std::string line; std::getline(commands, line);) {
    if (!line.starts_with("  ") || std::islower(line[2]) == 0 || line.starts_with("  pixfuse"))
      continue;
    const std::string command = line.substr(2, line.find(' ', 2) - 2);
    EXPECT_TRUE(contains(page, {"pixfuse " + command}));
    std::istringstream words = help_on(command);
    for (std::string word; words >> word;) {
      const std::size_t start = word.find("--");
      if (start == std::string::npos) continue;
      const std::size_t end = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", start);
      EXPECT_TRUE(contains(page, {word.substr(start, end - start)}));
      ++options;
    }
  }
  EXPECT_GT(options, 40);
}

}  // namespace
}  // namespace test
