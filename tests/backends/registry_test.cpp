// Properties that every operator must have, checked on the example in its declaration.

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
  std::uint64_t seed = 0;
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
      const pf::RunOptions options{.inputs = {{"other", pf::View(reordered)}}, .seed = seed++};
      if (op.measures) {
        EXPECT_TRUE(
            same_bits(pipeline.measure(reordered, options), pipeline.measure(image, options)));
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

// The CPU runs each example in every format. A GPU compiles a kernel for each case, so it runs each
// example in one random format, which PIXFUSE_TEST_SEED changes.
class RandomFormats : public BackendTest {};

TEST_P(RandomFormats, EachExampleEqualsTheReference) {
  Random random(random_series());
  for (const pf::OperatorInfo& op : pf::operators()) {
    std::vector<pf::Format> formats = all_formats_with_halves();
    if (is_cuda()) formats = {one_of(random, formats)};
    for (const pf::Format format : formats) {
      // A histogram of 65536 bins is slow and doesn't depend on the order of the channels, so the
      // CPU tries deep samples in only one order.
      const bool counts = op.alpha.find("counted") != std::string::npos;
      if (counts && !is_cuda() && format.sample != pf::Sample::u8 &&
          format.channels != pf::Channels::bgra)
        continue;
      const int width = is_cuda() ? 301 : 75;
      const pf::Image second = noise(random, width, 3, one_of(random, all_formats_with_halves()));
      EXPECT_TRUE(equals_reference(op.example, noise(random, width, 3, format),
                                   {.inputs = {{"other", second}}, .seed = random()}));
    }
  }
}

TEST_ON(RandomFormats, tuned_backends());

}  // namespace
}  // namespace test
