#include <algorithm>
#include <thread>

#include "support/backend.hpp"

namespace test {
namespace {

using Views = BackendTest;

TEST_P(Views, ARegionsEdgeIsTheImagesEdgeAndNothingOutsideChanges) {
  Random random(5);
  pf::Image expected = noise(random, 40, 12, pf::rgb8);
  const Buffer buffer(samples_of(expected), home());
  const pf::View region =
      Placement().view(buffer.data(), 40, 12, pf::rgb8, home()).region(1, 2, 16, 8);
  run(pf::box_blur(5), region, region);

  const pf::View expected_region = expected.view().region(1, 2, 16, 8);
  run_reference(pf::copy(), reference_result(pf::box_blur(5), pf::Image(expected_region)),
                expected_region);
  EXPECT_TRUE(same_bytes(buffer.read(), samples_of(expected)));
}

TEST_P(Views, BottomUpRowsKeepTheirPadding) {
  // 3x2 BGR with a stride of -12: the top row lies last, and the buffer ends with its last pixel.
  const Buffer buffer({0, 0, 0, 0, 0, 0, 0, 0, 0, 91, 92, 93, 255, 0, 0, 0, 255, 0, 0, 0, 255},
                      home());
  pf::View view = pf::host_view(buffer.data() + 12, 21, 3, 2, -12, pf::bgr8);
  view.memory = home();
  pf::Image top_down(3, 2, pf::gray8);
  run(pf::gray(), view, top_down);
  EXPECT_EQ(samples_of(top_down), (Bytes{29, 150, 76, 0, 0, 0}));
  run(pf::gray(), view, view);
  EXPECT_EQ(buffer.read(),
            (Bytes{0, 0, 0, 0, 0, 0, 0, 0, 0, 91, 92, 93, 29, 29, 29, 150, 150, 150, 76, 76, 76}));
}

TEST_P(Views, VeryTallAndVeryWideImagesAreEachOthersTranspose) {
  constexpr int length = 524281;
  Random random(6);
  const pf::Image tall = noise(random, 3, length, pf::gray8);
  const auto transposed = [](const pf::Image& image) {
    pf::View view = image.view();
    std::swap(view.width, view.height);
    std::swap(view.planes[0].row_stride_bytes, view.planes[0].pixel_stride_bytes);
    return pf::Image(view);
  };
  const pf::Image wide = transposed(tall);
  // The fake driver takes minutes over half a million rows of the wider kernels.
  const bool is_slow = is_cuda() && gpu_is_fake();
  for (const std::string text :
       {"invert", "box_blur(1, border=wrap)", "box_blur(30, border=reflect)",
        "convert(f32) | box_blur(2) | convert(u8)"}) {
    const pf::Image expected = reference_result(pf::Pipeline::parse(text), wide);
    EXPECT_TRUE(same_bytes(samples_of(apply(text, wide)), samples_of(expected))) << text;
    if (text.starts_with("convert"))
      continue;  // Floats are summed down first, so they don't transpose.
    if ((is_slow || GetParam().kind == Backend::Kind::reference) && text.starts_with("box_blur(30"))
      continue;
    EXPECT_TRUE(same_bytes(samples_of(transposed(apply(text, tall))), samples_of(expected)))
        << text;
  }
}

TEST_P(Views, TheTransposeOfOneColumnIsOneRow) {
  const Bytes column{1, 2, 3};
  pf::View row = pf::host_view(column.data(), 3, 3, 1, 1, pf::gray8);
  row.planes[0].pixel_stride_bytes = 1;
  pf::Image output(3, 1, pf::gray8);
  run(pf::invert(), row, output);
  EXPECT_EQ(samples_of(output), (Bytes{254, 253, 252}));
}

TEST_P(Views, SlicedChannelsWorkAsInterlockingPlanes) {
  const Buffer buffer({1, 2, 3, 99, 4, 5, 6}, home());
  pf::View reversed = pf::planar_view({buffer.data() + 2, buffer.data() + 1, buffer.data()}, 5, 2,
                                      1, 0, pf::rgb8, home());
  for (pf::Plane& plane : reversed.planes) plane.pixel_stride_bytes = 4;
  run(pf::copy(), image_of(2, 1, pf::rgb8, Bytes{10, 20, 30, 40, 50, 60}), reversed);
  EXPECT_EQ(buffer.read(), (Bytes{30, 20, 10, 99, 60, 50, 40}));
}

TEST_P(Views, ThreadsWithDifferentPipelinesGiveWhatTheyGiveAlone) {
  Random random(7);
  const pf::Image image = noise(random, 700, 260, pf::rgb8);
  const std::vector<pf::Pipeline> pipelines{pf::gray() | pf::box_blur(5) | pf::threshold(100),
                                            pf::gray() | pf::box_blur(5) | pf::threshold(150),
                                            pf::box_blur(5)};
  std::vector<std::jthread> threads;
  for (std::size_t i = 0; i < 4; ++i) {
    threads.emplace_back([&, pipeline = pipelines[i % pipelines.size()]] {
      const pf::Image expected = reference_result(pipeline, image);
      for (int repeat = 0; repeat < 3; ++repeat) {
        pf::Image output(image.width(), image.height(), expected.format());
        run(pipeline, image, output);
        EXPECT_TRUE(same_bytes(samples_of(output), samples_of(expected)));
      }
    });
  }
}

TEST_ON(Views, all_backends());

}  // namespace
}  // namespace test
