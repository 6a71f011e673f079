// Random steps and i32 labels give the reference's bytes, alone and in batches.

#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

constexpr std::array drawn_pipelines{
    "random_resized_crop(24, 20) | random_flip | trivial_augment | normalize(0.5, 0.25) | "
    "random_erase",
    "random_crop(24, 20, padding=2, pad_if_needed=true, border=reflect) | color_jitter(0.4, 0.4, "
    "0.4, 0.1)",
    "center_crop(24, 20) | rand_augment(2, 20, filter=linear) | random_erase(value=random)",
    "resize(24, 20) | random_affine(30, shear=9) | random_perspective | maybe(0.5, "
    "gaussian_noise(uniform(0, 0.2)))",
    "resize(24, 20) | one_of(jpeg_artifacts([5, 95]), box_blur(choice(0, 1)), maybe(0.5, gray))",
    "convert(u8) | random_flip | random_resized_crop(24, 20, filter=cubic, match=torchvision)",
};

class DrawnSteps : public BackendTest {};

TEST_P(DrawnSteps, EachDrawEqualsTheReference) {
  Random random(random_series());
  for (const char* const text : drawn_pipelines) {
    for (int i = 0; i < random_case_count(12, 2); ++i) {
      const pf::Image picture = noise(random, between(random, 1, 70), between(random, 1, 50),
                                      one_of(random, all_formats()));
      EXPECT_TRUE(equals_reference(text, picture, {.seed = random()}));
    }
  }
}

TEST_P(DrawnSteps, EachItemOfABatchDrawsAsItWouldAlone) {
  Random random(random_series());
  for (const char* const text : drawn_pipelines) {
    const auto pipeline = pf::Pipeline::parse(text);
    const pf::Device device = is_cuda() ? pf::cuda() : pf::cpu();
    const pf::RunOptions options{.device = device, .seed = random(), .epoch = 3, .index = 100};
    std::vector<pf::Image> inputs;
    std::vector<pf::Image> expected;
    std::vector<pf::Image> outputs;
    std::vector<pf::BatchItem> items;
    for (std::uint64_t i = 0; i < 60; ++i) {
      const pf::Image picture =
          noise(random, between(random, 9, 70), between(random, 9, 50), pf::rgb8);
      const pf::Image& alone = expected.emplace_back(reference_result(
          pipeline, picture, {.seed = options.seed, .epoch = 3, .index = 100 + i}));
      items.push_back({inputs.emplace_back(picture.to(device)),
                       outputs.emplace_back(24, 20, alone.format(), device, alone.layout())});
    }
    pf::run_batch(pipeline, items, options);
    for (std::size_t i = 0; i < items.size(); ++i)
      ASSERT_TRUE(same_bytes(samples_of(outputs[i].to(pf::cpu())), samples_of(expected[i])))
          << text << ", item " << i;
  }
}

TEST_P(DrawnSteps, LabelsKeepAllTheirBits) {
  const pf::Image labels =
      image_of<std::int32_t>(2, 2, pf::gray32i, {INT32_MIN, INT32_MAX, 16777217, -1});
  EXPECT_EQ(samples_of<std::int32_t>(apply("transpose | pad(left=1, color=-70000) | resize(3, 4, "
                                           "filter=nearest) | crop(0, 1, 3, 2) | flip",
                                           labels)),
            std::vector<std::int32_t>({16777217, INT32_MIN, -70000, -1, INT32_MAX, -70000}));
  EXPECT_EQ(
      samples_of<std::int32_t>(apply(
          "warp_affine([1, 0, 1, 0, 1, 0], filter=nearest, border=constant, value=65536)", labels)),
      std::vector<std::int32_t>({65536, INT32_MIN, 65536, 16777217}));
  EXPECT_EQ(samples_of<std::int16_t>(apply("convert(s16)", labels)),
            std::vector<std::int16_t>({INT16_MIN, INT16_MAX, INT16_MAX, -1}));
  EXPECT_EQ(
      samples_of<std::int32_t>(apply(
          "convert(i32)", image_of<float>(4, 1, pf::gray32f, {-70000.4F, 2.5F, NAN, -1e20F}))),
      std::vector<std::int32_t>({-70000, 3, 0, INT32_MIN}));
}

TEST_ON(DrawnSteps, tuned_backends());

TEST(DrawnNumbers, AreCheckedAndPrintBack) {
  const pf::Pipeline steps =
      pf::maybe(0.2, pf::gaussian_blur(pf::uniform(0.1, pf::named("most")))) |
      pf::one_of({pf::invert(),
                  pf::solarize(pf::choice({pf::percent(50), 9})) | pf::hue(pf::normal(0, 9))}) |
      pf::random_erase(1, {.random_value = true});
  EXPECT_EQ(steps.text(),
            "maybe(0.2, gaussian_blur(uniform(0.1, $most))) | one_of(invert, solarize(choice(50%, "
            "9)) | hue(normal(0, 9))) | random_erase(1, value=random)");
  EXPECT_EQ(pf::Pipeline::parse(steps.text()).text(), steps.text());
  EXPECT_EQ(steps.variables().at(0).name, "most");
  EXPECT_TRUE(steps.is_random());
  EXPECT_FALSE(pf::invert().is_random());
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"box_blur(uniform(-1, 3))", "radius is uniform(-1, 3)"},
           {"box_blur(choice(1, 1.5))", "a whole number"},
           {"hue(uniform(3, 1))", "a lower and an upper bound"},
           {"hue(normal(0, uniform(1, 2)))", "a number"},
           {"maybe(0.5, $other)", "steps"},
           {"maybe(0.5, mean)", "yield a picture"},
           {"one_of", "missing"},
           {"random_resized_crop(9, ratio=[0, 1])", "above 0"},
           {"rand_augment(2, 31)", "below num_magnitude_bins"}})
    EXPECT_TRUE(refuses([&, text = text] { return pf::Pipeline::parse(text); },
                        pf::ErrorCode::invalid_pipeline, {words}));
  EXPECT_TRUE(refuses([] { return pf::gaussian_noise().halo(pf::rgb8); },
                      pf::ErrorCode::invalid_pipeline, {"draws for the whole picture"}));
}

TEST(DrawnNumbers, EachFunctionGivesItsArgumentsToTheirParameters) {
  const pf::Pipeline steps =
      pf::random_resized_crop(
          9, 8, {.scale = {{0.1, 0.2}}, .ratio = {{1, 2}}, .filter = pf::ResizeFilter::cubic}) |
      pf::random_crop(7, {}, {.padding = 1, .pad_if_needed = true, .color = 5}) |
      pf::random_flip(0.1, pf::FlipDirection::vertical) |
      pf::random_affine(
          3, {.translate = 0.5, .shear = 4, .warp = {.filter = pf::Interpolation::linear}}) |
      pf::random_perspective(0.2, 0.3, {.value = 6}) |
      pf::color_jitter({.contrast = 0.1, .hue = 0.2}) |
      pf::gaussian_noise(0.3, {.mean = 0.1, .clip = false}) | pf::jpeg_artifacts({5, 9}) |
      pf::trivial_augment(5) | pf::rand_augment(3, 4, 6) |
      pf::center_crop(4, 3, {.match = pf::CropMatch::transformers}) | pf::pad_to({.multiple = 8}) |
      pf::resize({.short_side = 5, .max = 7});
  EXPECT_EQ(steps.text(),
            "random_resized_crop(9, 8, scale=[0.1, 0.2], ratio=[1, 2], filter=cubic) | "
            "random_crop(7, padding=1, pad_if_needed=true, color=5) | "
            "random_flip(0.1, vertical) | random_affine(3, translate=0.5, shear=4, filter=linear) "
            "| random_perspective(0.2, 0.3, value=6) | "
            "color_jitter(contrast=0.1, hue=0.2) | gaussian_noise(0.3, mean=0.1, clip=false) | "
            "jpeg_artifacts([5, 9]) | trivial_augment(5) | "
            "rand_augment(3, 4, 6) | center_crop(4, 3, match=transformers) | pad_to(multiple=8) | "
            "resize(short=5, max=7)");
}

}  // namespace
}  // namespace test
