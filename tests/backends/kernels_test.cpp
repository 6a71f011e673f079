// Each algorithm, on pictures large enough for several tiles, bands and threads, against the
// reference. Random cases alone reach some of these rarely.

#include <fmt/core.h>

#include "support/backend.hpp"

namespace test {
namespace {

class Algorithms : public BackendTest {
 protected:
  // Runs on aligned rows, and on rows whose alignment changes from each to the next.
  static void check(const std::string& text, pf::Format format, int width, int height,
                    bool planar = false) {
    Random random(width);
    const auto pipeline = pf::Pipeline::parse(text);
    const pf::Image input = noise(random, width, height, format);
    const pf::Image expected = reference_result(pipeline, input);
    for (const Placement& placement :
         {Placement{.planar = planar, .row_multiple_bytes = 16},
          Placement{.planar = planar, .offset_bytes = 3, .row_gap_bytes = 1}}) {
      SCOPED_TRACE(fmt::format("{} on {}x{} {}, {}", text, width, height, to_string(format),
                               placement.text()));
      const auto place = [&](const pf::Image& image) {
        Bytes bytes(placement.size_bytes(width, height, image.format()), 0x77);
        run_reference(
            pf::copy(), image,
            placement.view(bytes.data(), width, height, image.format(), pf::Memory::host));
        return bytes;
      };
      const Bytes wanted = place(expected);
      const Buffer source(place(input), home());
      const Buffer target(Bytes(wanted.size(), 0x77), home());
      run(pipeline, placement.view(source.data(), width, height, format, home()),
          placement.view(target.data(), width, height, expected.format(), home()), {.threads = 3});
      EXPECT_TRUE(same_bytes(target.read(), wanted));
    }
  }
};

TEST_P(Algorithms, Map) {
  check("gray", pf::rgb8, 1301, 210);
  check("invert", pf::bgra8, 1301, 90);
}

TEST_P(Algorithms, SmallBoxOnBytes) {
  check("box_blur(5)", pf::rgb8, 1000, 150);
  check("box_blur(7, border=wrap, alpha=independent)", pf::rgba8, 500, 70);
  check("box_blur(1, border=constant, value=9)", pf::rgb8, 1001, 71, true);
  check("gray | box_blur(5, border=reflect) | threshold(128)", pf::rgb8, 1000, 150);
}

TEST_P(Algorithms, RunningSums) {
  check("box_blur(25, border=reflect101)", pf::rgb8, 4200, 70);
  check("box_blur(5, border=constant, value=100)", pf::rgba8, 1100, 90);
  check("box_blur(200, border=wrap)", pf::gray8, 900, 500);
  check("box_blur(40)", pf::rgb8, 200, 300, true);
  check("box_blur(100, border=constant, value=-7)", pf::graya16s, 1100, 150);
}

TEST_P(Algorithms, TreeSums) {
  check("box_blur(5, border=constant, value=0.3)", pf::rgba32f, 150, 110);
  check("box_blur(15, border=reflect)", pf::gray32f, 700, 150);
  check("box_blur(140, border=constant, value=0.3)", pf::graya32f, 300, 130);
  check("box_blur(3000, border=reflect101)", pf::graya16, 60, 40);
  check("box_blur(20)", pf::rgb32f, 60, 40, true);
  check("box_blur(1200, border=constant, value=0.3)", pf::rgb32f, 20, 10, true);
}

TEST_P(Algorithms, StagesChainedOverStrips) {
  check("box_blur(2, border=wrap) | invert | box_blur(1, border=wrap) | box_blur(1)", pf::gray8,
        500, 900);
  check("box_blur(2) | box_blur(90, border=wrap)", pf::gray8, 900, 450);
}

TEST_ON(Algorithms, tuned_backends());

}  // namespace
}  // namespace test
