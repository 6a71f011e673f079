#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

TEST(Plan, PerPixelStepsCostNoPassOfTheirOwn) {
  for (const pf::Device device : {pf::cpu(), pf::cuda()}) {
    const auto stages = [&](std::string_view text) {
      return pf::Pipeline::parse(text).explain(pf::rgba8, {.device = device});
    };
    EXPECT_EQ(stages("gray | box_blur(5) | threshold(128)").size(), 1);
    EXPECT_EQ(stages("gray | invert | convert(f32) | opaque").at(0).skeleton, "map");
    const auto two = stages("gray | box_blur(1) | invert | box_blur(2) | drop_alpha");
    ASSERT_EQ(two.size(), 2);
    EXPECT_EQ(two[0].steps, (std::vector<std::string>{"gray", "box_blur(1)", "invert"}));
    EXPECT_EQ(two[0].output, pf::graya8);
    EXPECT_EQ(two[1].output, pf::gray8);
  }
}

TEST(Plan, AResultKeepsTheInputsOrderWhereItCan) {
  EXPECT_EQ(pf::invert().output_format(pf::bgrx16), pf::bgrx16);
  EXPECT_EQ(pf::box_blur(1).output_format(premultiplied(pf::argb8)), premultiplied(pf::argb8));
  EXPECT_EQ(pf::drop_alpha().output_format(premultiplied(pf::bgra8)), pf::bgr8);
  EXPECT_EQ(pf::gray().output_format(pf::bgra32f), pf::graya32f);
}

TEST(Registry, EachExampleRunsOnEveryFormatAndSeesChannelsByMeaning) {
  Random random(11);
  for (const pf::OperatorInfo& op : pf::operators()) {
    EXPECT_TRUE(contains(op.example, {op.name}));
    const auto pipeline = pf::Pipeline::parse(op.example);
    EXPECT_EQ(pipeline.text(), op.example);
    for (const pf::Format format : all_formats()) {
      SCOPED_TRACE(op.example + " on " + to_string(format));
      const pf::Image image = noise(random, 37, 5, format);
      const pf::Image result = pipeline(image);
      EXPECT_TRUE(same_bytes(samples_of(result), samples_of(reference_result(pipeline, image))));
      if (!has_color(format)) continue;

      pf::Image reordered(37, 5,
                          {has_alpha(format) ? pf::Channels::rgba : pf::Channels::rgb,
                           format.sample, format.alpha});
      pf::copy().run(image, reordered);
      pf::Image other(37, 5, result.format());
      pipeline.run(reordered, other);
      EXPECT_TRUE(same_bytes(samples_of(other), samples_of(result)));
    }
  }
}

}  // namespace
}  // namespace test
