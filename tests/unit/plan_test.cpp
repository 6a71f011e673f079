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

TEST(Plan, AMeasurementIsFusedWithThePerPixelStepsBeforeIt) {
  const auto one = pf::Pipeline::parse("gray | drop_alpha | histogram(8)")
                       .explain(pf::rgba8, {.device = pf::cuda()});
  ASSERT_EQ(one.size(), 1);
  EXPECT_EQ(one[0].skeleton, "reduce");
  EXPECT_EQ(one[0].value_count, 8);
  EXPECT_EQ((pf::box_blur(1) | pf::invert() | pf::mean()).explain(pf::rgb8).size(), 2);
}

TEST(Plan, FollowsTheFormatOfANamedInput) {
  const pf::Pipeline pipeline = pf::difference(pf::named_input("b"));
  for (const pf::Format format : {pf::gray8, pf::rgb8, pf::gray8})
    EXPECT_EQ(pipeline.output_format(pf::gray8, {.inputs = {{"b", {.format = format}}}}), format);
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
      const pf::Image second = noise(random, 37, 5, format);
      const pf::RunOptions options{.inputs = {{"other", second}}};
      const auto result = [&](const pf::Image& input, bool by_reference) {
        if (op.measures) {
          const std::vector<double> numbers = by_reference
                                                  ? reference_numbers(pipeline, input, options)
                                                  : pipeline.measure(input, options);
          const auto* const first = reinterpret_cast<const std::uint8_t*>(numbers.data());
          return Bytes(first, first + numbers.size() * sizeof(double));
        }
        pf::Image output(37, 5, pipeline.output_format(format, options));
        by_reference ? run_reference(pipeline, input, output, options)
                     : pipeline.run(input, output, options);
        return samples_of(output);
      };
      EXPECT_TRUE(same_bytes(result(image, false), result(image, true)));
      if (!has_color(format)) continue;

      pf::Image reordered(37, 5,
                          {has_alpha(format) ? pf::Channels::rgba : pf::Channels::rgb,
                           format.sample, format.alpha});
      pf::copy().run(image, reordered);
      EXPECT_TRUE(same_bytes(result(reordered, false), result(image, false)));
    }
  }
}

}  // namespace
}  // namespace test
