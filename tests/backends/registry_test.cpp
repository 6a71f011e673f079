// What holds for every operator, tried on its example.

#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

TEST(Registry, EachExampleNamesItsOperatorAndPrintsBack) {
  for (const pf::OperatorInfo& op : pf::operators()) {
    EXPECT_TRUE(contains(op.example, {op.name}));
    EXPECT_EQ(pf::Pipeline::parse(op.example).text(), op.example);
  }
}

TEST(Registry, EachExampleSeesChannelsByMeaningAndKeepsTheAlphaThatItSaysItKeeps) {
  Random random(11);
  for (const pf::OperatorInfo& op : pf::operators()) {
    const auto pipeline = pf::Pipeline::parse(op.example);
    for (const pf::Format format : all_formats_with_halves()) {
      if (!has_color(format) || format.sample == pf::Sample::u16) continue;
      SCOPED_TRACE(op.example + " on " + to_string(format));
      const pf::Image image = noise(random, 9, 5, format);
      pf::Image reordered(9, 5,
                          {has_alpha(format) ? pf::Channels::rgba : pf::Channels::rgb,
                           format.sample, format.alpha});
      pf::copy().run(image, reordered);
      const pf::RunOptions options{.inputs = {{"other", pf::View(reordered)}}};
      if (op.measures) {
        EXPECT_EQ(pipeline.measure(reordered, options), pipeline.measure(image, options));
        continue;
      }
      const pf::Image result = pipeline(image, options);
      pf::Image expected = result;
      pipeline.run(reordered, expected, options);
      EXPECT_TRUE(same_bytes(samples_of(result), samples_of(expected)));
      if (!op.alpha.starts_with("Kept") || result.format().sample != format.sample) continue;
      const pf::Pipeline alpha = pf::channel(pf::Channel::a);
      EXPECT_TRUE(same_bytes(samples_of(alpha(result)), samples_of(alpha(image))));
    }
  }
}

// A GPU compiles a kernel for each case, so it takes one format an operator in each series.
class RandomFormats : public BackendTest {};

TEST_P(RandomFormats, EachExampleEqualsTheReference) {
  Random random(random_series());
  for (const pf::OperatorInfo& op : pf::operators()) {
    std::vector<pf::Format> formats = all_formats_with_halves();
    if (is_cuda()) formats = {one_of(random, formats)};
    // The fake driver is slow to compile, and takes a third of them in each series.
    if (is_cuda() && gpu_is_fake() && between(random, 0, 2) > 0) continue;
    for (const pf::Format format : formats) {
      // 65536 bins make counting slow, and the channels' order changes nothing in it.
      const bool counts = op.alpha.find("counted") != std::string::npos;
      if (counts && !is_cuda() && format.sample != pf::Sample::u8 &&
          format.channels != pf::Channels::bgra)
        continue;
      const int width = is_cuda() ? 301 : 75;
      const pf::Image second = noise(random, width, 3, one_of(random, all_formats_with_halves()));
      EXPECT_TRUE(equals_reference(op.example, noise(random, width, 3, format),
                                   {.inputs = {{"other", second}}}));
    }
  }
}

TEST_ON(RandomFormats, tuned_backends());

}  // namespace
}  // namespace test
