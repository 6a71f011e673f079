// Tests batches. Each item must equal what the reference makes of that item alone.

#include <deque>

#include "backend/cuda/runtime/gpu.hpp"
#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

// A batch's items, filled with noise in memory of any kind, and the result expected of each.
class Pictures {
 public:
  Pictures(const std::string& text, pf::Memory memory)
      : pipeline(pf::Pipeline::parse(text)), memory_(memory) {}

  /// Adds an item. `item` gives its settings, and this function makes its views.
  void add(int width, int height, pf::Format format, pf::BatchItem item = {},
           const Placement& from = {}, const Placement& to = {}) {
    Bytes source = samples_of(
        noise(random_, static_cast<int>(from.size_bytes(width, height, format)), 1, pf::gray8));
    const pf::View plain = from.view(source.data(), width, height, format, pf::Memory::host);
    pf::Pipeline before;
    if (item.crop)
      before = pf::crop(item.crop->x, item.crop->y, item.crop->width, item.crop->height);
    if (item.flip_horizontal) before = before | pf::flip(pf::FlipDirection::horizontal);
    if (item.flip_vertical) before = before | pf::flip(pf::FlipDirection::vertical);
    const pf::RunOptions options{.numbers = item.numbers};
    const pf::Image result = (before | pipeline)(plain, options);
    const auto target = [&](void* data, pf::Memory memory) {
      return to.view(data, result.width(), result.height(), result.format(), memory);
    };
    Bytes& expected =
        expected_.emplace_back(to.size_bytes(result.width(), result.height(), result.format()), 7);
    item.input =
        from.view(inputs_.emplace_back(source, memory_).data(), width, height, format, memory_);
    item.output = target(outputs_.emplace_back(expected, memory_).data(), memory_);
    run_reference(before | pipeline, plain, target(expected.data(), pf::Memory::host), options);
    items.push_back(std::move(item));
  }

  /// Adds an item of a random size, with a crop and flips of its own.
  void add_any(int longest, pf::Format format, const Placement& to = {}) {
    const int width = between(random_, 1, longest);
    const int height = between(random_, 1, 40);
    pf::BatchItem item{.flip_horizontal = items.size() % 2 == 1,
                       .flip_vertical = items.size() % 3 == 1};
    const int x = between(random_, 0, width / 3);
    const int y = between(random_, 0, height / 3);
    if (items.size() % 4 != 0) item.crop = {x, y, width - 2 * x, height - y};
    add(width, height, format, item, {}, to);
  }

  [[nodiscard]] testing::AssertionResult are_right() const {
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (auto same = same_bytes(outputs_[i].read(), expected_[i]); !same)
        return same << " in item " << i << " of " << pipeline.text();
    }
    return testing::AssertionSuccess();
  }

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes)
  pf::Pipeline pipeline;
  std::vector<pf::BatchItem> items;
  // NOLINTEND(misc-non-private-member-variables-in-classes)

 private:
  Random random_{5};
  pf::Memory memory_;
  std::deque<Buffer> inputs_;
  std::deque<Buffer> outputs_;
  std::deque<Bytes> expected_;
};

using Batches = BackendTest;

TEST_P(Batches, CropsOfManySizesBecomeTensors) {
  Pictures batch("resize(24, 19) | normalize([0.4, 0.5, 0.6], 0.25)", home());
  for (int i = 0; i < 40; ++i) batch.add_any(i < 12 ? i + 1 : 300, pf::rgb8, {.planar = true});
  for (const int width : {24, 48, 700, 1500, 3000, 8100})
    batch.add(width, 38, pf::rgb8, {.flip_horizontal = width > 1000}, {}, {.planar = true});
  pf::run_batch(batch.pipeline, batch.items);
  EXPECT_TRUE(batch.are_right());
}

TEST_P(Batches, OfOneSizeMayBeFlippedOrNot) {
  for (const bool flips : {false, true}) {
    Pictures batch("resize(24, 19)", home());
    for (int i = 0; i < 3; ++i)
      batch.add(64, 40, pf::rgb8, {.crop = {{i, i, 50, 30}}, .flip_horizontal = flips && i == 1});
    pf::run_batch(batch.pipeline, batch.items);
    EXPECT_TRUE(batch.are_right());
  }
}

TEST_P(Batches, EachHasItsOwnNumbersAndFormat) {
  Pictures batch("brightness($gain) | crop($left, 0, 5, 3)", home());
  for (int i = 0; i < 6; ++i) {
    batch.add(20, 3, i == 4 ? pf::gray16 : pf::rgb8,
              {.numbers = {{"gain", i < 2 ? 0.5 : 0.2 * i}, {"left", i}}});
  }
  batch.items[1].numbers.erase("gain");
  pf::run_batch(batch.pipeline, batch.items, {.numbers = {{"gain", 0.5}, {"left", 9}}});
  EXPECT_TRUE(batch.are_right());
}

TEST_P(Batches, OfEveryAlgorithm) {
  const std::vector<std::pair<std::string, pf::Format>> cases{
      {"resize(300, 5, filter=lanczos, border=wrap)", pf::gray8},
      {"resize(9, 9, filter=area, alpha=independent)", pf::bgra8},
      {"resize(9, 9, filter=cubic)", pf::rgba8},
      {"gray | resize(2, 30, border=constant) | colormap", pf::rgb8},
      {"resize(scale=0.5, filter=area) | resize(7, 7)", pf::rgb8},
      {"box_blur(1) | resize(7, 7) | add(resize(3, 3) | resize(7, 7))", pf::gray16},
      {"resize(16, 16, fit=letterbox, filter=nearest)", pf::gray8},
      {"gaussian_blur(2) | median(1)", pf::gray8},
      {"box_blur(20) | box_blur(2000)", pf::gray8},
      {"convert(f32) | box_blur(2) | box_blur(25)", pf::gray8},
      {"equalize | auto_contrast", pf::gray8},
      {"clahe", pf::gray8},
      {"canny(100, 300) | dilate(9)", pf::gray8},
      {"median(6) | convert(u16) | median(6)", pf::gray8},
      {"rotate(30) | transpose | map(v[1, 0] * x / width)", pf::gray8}};
  for (const auto& [text, format] : cases) {
    Pictures batch(text, home());
    for (int i = 0; i < 5; ++i) batch.add_any(i % 2 == 0 ? 600 : 50, format);
    pf::run_batch(batch.pipeline, batch.items);
    EXPECT_TRUE(batch.are_right());
  }
}

TEST_P(Batches, ThatMeetRunInTurnAndRegionsOfOnePictureInPlace) {
  const Buffer buffer(Bytes{1, 2, 3, 4, 5, 6, 7, 8}, home());
  const pf::View all = Placement{}.view(buffer.data(), 4, 2, pf::gray8, home());
  const auto column = [&](int x) { return all.region(x, 0, 1, 2); };
  const pf::Pipeline twice = pf::Pipeline::parse("brightness(2) | flip(vertical)");
  pf::run_batch(twice,
                std::array<pf::BatchItem, 2>{{{column(0), column(0)}, {column(3), column(3)}}});
  EXPECT_EQ(buffer.read(), (Bytes{10, 2, 3, 16, 2, 6, 7, 8}));
  pf::run_batch(twice,
                std::array<pf::BatchItem, 2>{{{column(0), column(1)}, {column(1), column(2)}}});
  EXPECT_EQ(buffer.read(), (Bytes{10, 4, 40, 16, 2, 20, 8, 8}));
}

TEST_P(Batches, FlipAVideoFrameAndTakeASecondPicture) {
  const Bytes frame{50, 60, 70, 80, 90, 100, 110, 120, 100, 140, 150, 110};
  const Buffer input(frame, home());
  const Buffer second(Bytes(24, 1), home());
  const Buffer output(Bytes(24), home());
  const auto rgb = [&](const Buffer& buffer) {
    return Placement{}.view(buffer.data(), 4, 2, pf::rgb8, home());
  };
  const auto nv12 = [](const void* data, pf::Memory memory) {
    return pf::nv12_view(data, 12, 4, 2, 0, pf::Channels::yuv420_bt601, memory);
  };
  pf::BatchItem item{nv12(input.data(), home()), rgb(output), {}, true, true};
  item.inputs["more"] = rgb(second);
  const auto pipeline = pf::Pipeline::parse("add($more)");
  pf::run_batch(pipeline, {&item, 1});
  EXPECT_EQ(output.read(),
            samples_of(pf::Pipeline::parse("flip(both) | add(canvas(4, 2, #010101))")(
                nv12(frame.data(), pf::Memory::host))));
  item.crop = {0, 0, 3, 2};
  EXPECT_TRUE(refuses(
      [&] {
        pf::run_batch(pipeline, {&item, 1});
      },
      pf::ErrorCode::invalid_argument, {"item 0", "3x2", "even"}));
}

TEST_P(Batches, AreCheckedWholeBeforeAPixelIsWritten) {
  Pictures batch("invert", home());
  for (int i = 0; i < 60; ++i) batch.add(3, 2, pf::gray8);
  const Buffer untouched(Bytes(6, 9), home());
  batch.items[0].output.planes[0].data = untouched.data();
  batch.items[59].output.width = 2;
  batch.items[41].crop = {1, 0, 3, 2};
  const auto run = [&] { pf::run_batch(batch.pipeline, batch.items); };
  EXPECT_TRUE(refuses(run, pf::ErrorCode::invalid_argument, {"item 41: ", "3x2 at (1, 0)"}));
  batch.items[41].crop.reset();
  EXPECT_TRUE(refuses(run, pf::ErrorCode::invalid_argument, {"item 59: output", "2x2"}));
  EXPECT_EQ(untouched.read(), Bytes(6, 9));
  EXPECT_TRUE(refuses([&] { pf::run_batch(pf::mean(), batch.items); },
                      pf::ErrorCode::invalid_pipeline, {"mean", "measure_into"}));
  pf::run_batch(batch.pipeline, {});
}

TEST_P(Batches, ThatArePreparedOutliveTheirPipelineAndRunAgain) {
  Pictures batch("equalize | lut([0, 99, 255]) | resize(9, 8)", home());
  for (int i = 0; i < 4; ++i) batch.add_any(60, pf::gray8);
  const pf::PreparedBatch prepared(pf::Pipeline::parse(batch.pipeline.text()), batch.items);
  EXPECT_FALSE(batch.are_right());
  for (int round = 0; round < 2; ++round) {
    prepared.run();
    EXPECT_TRUE(batch.are_right());
  }
}

TEST_ON(Batches, (std::vector{cpu_backends().front(), tuned_backends().back()}));

using GpuBatches = BackendTest;

TEST_P(GpuBatches, FollowAStreamAndTakeHostMemoryToo) {
  const Stream stream;
  for (const pf::Memory memory : {pf::Memory::cuda, pf::Memory::host}) {
    Pictures batch("resize(24, 19) | normalize([0.4, 0.5, 0.6], 0.25)", memory);
    for (int i = 0; i < 2; ++i) batch.add(48, 20, pf::rgb8, {}, {}, {.planar = true});
    pf::run_batch(batch.pipeline, batch.items, {.device = pf::cuda(), .stream = stream.get()});
    stream.wait();
    EXPECT_TRUE(batch.are_right());
  }
}

TEST_P(GpuBatches, ThatArePreparedCanBeCapturedInAGraph) {
  if (gpu_is_fake()) GTEST_SKIP() << "skipped: the fake driver has no graphs";
  Pictures batch("equalize | box_blur(20) | resize(9, 8)", home());
  for (int i = 0; i < 4; ++i) batch.add_any(60, pf::gray8);
  const pf::PreparedBatch prepared(batch.pipeline, batch.items);
  const Stream stream;
  const pf::detail::cuda::ContextScope scope(pf::detail::cuda::Gpu::get(0).context());
  // In this mode, any call that allocates or waits spoils the capture.
  constexpr int global_mode = 0;
  ASSERT_EQ(call_driver("cuStreamBeginCapture_v2", stream.get(), global_mode), 0);
  prepared.run(stream.get());
  EXPECT_TRUE(refuses([&] { pf::run_batch(batch.pipeline, batch.items, {.stream = stream.get()}); },
                      pf::ErrorCode::invalid_argument, {"prepared batch"}));
  void* graph = nullptr;
  void* runnable = nullptr;
  ASSERT_EQ(call_driver("cuStreamEndCapture", stream.get(), &graph), 0);
  ASSERT_EQ(call_driver("cuGraphInstantiateWithFlags", &runnable, graph, 0ULL), 0);
  EXPECT_FALSE(batch.are_right());
  for (int round = 0; round < 2; ++round) {
    ASSERT_EQ(call_driver("cuGraphLaunch", runnable, stream.get()), 0);
    stream.wait();
    EXPECT_TRUE(batch.are_right());
  }
  EXPECT_EQ(call_driver("cuGraphExecDestroy", runnable), 0);
  EXPECT_EQ(call_driver("cuGraphDestroy", graph), 0);
}

TEST_P(GpuBatches, AnOrdinaryRunInAGraphOutlivesItsPipelineAndImagesMayGoMeanwhile) {
  if (gpu_is_fake()) GTEST_SKIP() << "skipped: the fake driver has no graphs";
  const std::string text = "gaussian_blur(2.7) | dilate(9) | lut([9, 200, 70])";
  Random random(5);
  const pf::Image input = noise(random, 300, 70, pf::rgb8);
  const pf::Image source = input.to(pf::cuda());
  pf::Image target(300, 70, pf::rgb8, pf::cuda());
  std::optional<pf::Image> spare(std::in_place, 9, 9, pf::rgb8, pf::cuda());
  const Stream stream;
  const pf::detail::cuda::ContextScope scope(pf::detail::cuda::Gpu::get(0).context());
  ASSERT_EQ(call_driver("cuStreamBeginCapture_v2", stream.get(), 0), 0);
  pf::Pipeline::parse(text).run(source, target, {.stream = stream.get()});
  spare.reset();
  void* graph = nullptr;
  void* runnable = nullptr;
  ASSERT_EQ(call_driver("cuStreamEndCapture", stream.get(), &graph), 0);
  ASSERT_EQ(call_driver("cuGraphInstantiateWithFlags", &runnable, graph, 0ULL), 0);
  // If the graph's weights had been freed, this blur's weights would overwrite them.
  static_cast<void>(pf::gaussian_blur(2.5)(source));
  ASSERT_EQ(call_driver("cuGraphLaunch", runnable, stream.get()), 0);
  stream.wait();
  EXPECT_TRUE(same_bytes(samples_of(target.to(pf::cpu())),
                         samples_of(reference_result(pf::Pipeline::parse(text), input))));
  EXPECT_EQ(call_driver("cuGraphExecDestroy", runnable), 0);
  EXPECT_EQ(call_driver("cuGraphDestroy", graph), 0);
}

TEST_ON(GpuBatches, std::vector{tuned_backends().back()});

}  // namespace
}  // namespace test
