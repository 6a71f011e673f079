#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <set>
#include <thread>

#include "support/c_interface.hpp"

namespace test {
namespace {

TEST(C, PackedPixelsTurnGrayInPlaceAndPaddingIsKept) {
  std::array<std::uint32_t, 5> pixels{0x80ff0000, 0x000a141e, 0xdeadbeef, 0xff0000ff, 0x01020304};
  const pxf_view view = pxf_host_view(&pixels[3], sizeof pixels, 2, 2, -12, PXF_PACKED_ARGB32);
  ASSERT_TRUE(is_ok(pxf_apply("gray(average) | opaque", &view)));
  EXPECT_EQ(pixels, (std::array<std::uint32_t, 5>{0xff555555, 0xff141414, 0xdeadbeef, 0xff555555,
                                                  0xff030303}));
}

TEST(C, EachFormatsNameGivesItsOrderAndDepth) {
  const auto rgba_of = [](pxf_format format, auto... samples) {
    std::array pixel{samples...};
    EXPECT_EQ(pxf_pixel_bytes(format), sizeof pixel);
    const pxf_view in = pxf_host_view(pixel.data(), sizeof pixel, 1, 1, 0, format);
    Bytes bytes(4);
    const pxf_view out = view_of(bytes, 1, 1, PXF_RGBA8);
    EXPECT_TRUE(is_ok(pxf_run(parsed("copy").get(), &in, &out, nullptr)));
    return bytes;
  };
  using U8 = std::uint8_t;
  EXPECT_EQ(rgba_of(PXF_ARGB8, U8{1}, U8{2}, U8{3}, U8{4}), (Bytes{2, 3, 4, 1}));
  EXPECT_EQ(rgba_of(PXF_GRAYA8 | PXF_PREMULTIPLIED, U8{17}, U8{51}), (Bytes{85, 85, 85, 51}));
  EXPECT_EQ(rgba_of(PXF_GRAY16, std::uint16_t{514}), (Bytes{2, 2, 2, 255}));
  EXPECT_EQ(rgba_of(PXF_GRAY16S, std::int16_t{32767}), (Bytes{255, 255, 255, 255}));
  EXPECT_EQ(rgba_of(PXF_BGRX32F, 1.0F, 0.0F, 0.2F, 0.0F), (Bytes{51, 0, 255, 255}));
  EXPECT_EQ(pxf_pixel_bytes(0), 0);
}

TEST(C, ATableHasAllItsRowsAndABufferThoseThatFit) {
  Bytes mask{1, 1, 0, 1};
  const pxf_view view = view_of(mask, 4, 1, PXF_GRAY8);
  const CPipeline boxes = parsed("blobs(shape=false)");
  EXPECT_STREQ(pxf_pipeline_column(boxes.get(), 7), "centroid_y");
  EXPECT_EQ(pxf_pipeline_column(boxes.get(), 8), nullptr);
  pxf_table* table = nullptr;
  ASSERT_TRUE(is_ok(pxf_run_to_table(boxes.get(), &view, &table, nullptr)));
  EXPECT_EQ(pxf_table_rows(table), 2);
  EXPECT_EQ(pxf_table_columns(table), 8);
  EXPECT_EQ(pxf_table_values(table)[8 + 2], 3);
  pxf_table_free(table);

  std::array<double, 9> buffer{};
  ASSERT_TRUE(
      is_ok(pxf_table_into(boxes.get(), &view, buffer.data(), PXF_MEMORY_HOST, 9, nullptr)));
  EXPECT_EQ(buffer, (std::array<double, 9>{2, 1, 2, 0, 0, 2, 1, 0.5, 0}));
  EXPECT_TRUE(fails(pxf_run_to_table(parsed("mean").get(), &view, &table, nullptr),
                    PXF_ERROR_INVALID_PIPELINE, {"no table"}));
  EXPECT_EQ(pxf_table_rows(table), 0);
}

TEST(C, ABatchCropsFlipsAndBindsNumbersNowOrOnceItIsPrepared) {
  Bytes source{1, 2, 3, 4};
  Bytes first(2);
  Bytes second(4);
  const std::array views{view_of(source, 2, 2, PXF_GRAY8), view_of(first, 2, 1, PXF_GRAY8),
                         view_of(second, 2, 2, PXF_GRAY8)};
  const pxf_named_number gains[] = {{"gain", 10}, {"gain", 2}};  // NOLINT(modernize-avoid-c-arrays)
  std::array<pxf_batch_item, 2> items{
      {{views.data(), &views[1], 0, 1, 2, 1, PXF_FLIP_HORIZONTAL, {}, gains, 1, nullptr, 0},
       {views.data(), &views[2], 0, 0, 0, 0, PXF_FLIP_VERTICAL, {}, gains + 1, 1, nullptr, 0}}};
  const CPipeline pipeline = parsed("brightness($gain)");
  ASSERT_TRUE(is_ok(pxf_run_batch(pipeline.get(), items.data(), 2, nullptr)));
  EXPECT_EQ(first, (Bytes{40, 30}));
  EXPECT_EQ(second, (Bytes{6, 8, 2, 4}));

  pxf_prepared_batch* prepared = nullptr;
  ASSERT_TRUE(is_ok(pxf_prepare_batch(pipeline.get(), items.data(), 1, &prepared, nullptr)));
  source[3] = 9;
  EXPECT_TRUE(is_ok(pxf_prepared_batch_run(prepared, nullptr)));
  EXPECT_EQ(first, (Bytes{90, 30}));
  pxf_prepared_batch_free(prepared);

  items[1].flip = 4;
  constexpr pxf_status wrong = PXF_ERROR_INVALID_ARGUMENT;
  EXPECT_TRUE(
      fails(pxf_run_batch(pipeline.get(), items.data(), 2, nullptr), wrong, {"item 1", "flip"}));
  EXPECT_TRUE(fails(pxf_run_batch(pipeline.get(), nullptr, 2, nullptr), wrong, {"items is null"}));
  EXPECT_TRUE(fails(pxf_prepared_batch_run(nullptr, nullptr), wrong, {"batch is null"}));
}

TEST(C, ASeedFixesWhatIsDrawn) {
  const CPipeline pipeline = parsed("gaussian_noise(0.2)");
  const auto draw = [&](int use_seed, std::uint64_t seed, std::uint64_t epoch,
                        std::uint64_t index) {
    Bytes pixels(64, 128);
    const pxf_view view = view_of(pixels, 8, 8, PXF_GRAY8);
    pxf_options options = PXF_OPTIONS_INIT;
    options.use_seed = use_seed;
    options.seed = seed;
    options.epoch = epoch;
    options.index = index;
    EXPECT_TRUE(is_ok(pxf_run(pipeline.get(), &view, &view, &options)));
    return pixels;
  };
  EXPECT_EQ(draw(1, 0, 0, 0), draw(1, 0, 0, 0));
  EXPECT_EQ(draw(0, 7, 1, 2), draw(1, 7, 1, 2));
  const std::set<Bytes> drawn{draw(0, 0, 0, 0), draw(0, 0, 0, 0), draw(0, 7, 0, 0),
                              draw(0, 7, 1, 0), draw(0, 7, 0, 1)};
  EXPECT_EQ(drawn.size(), 5);
}

TEST(C, ASourceNeedsNoInputAndFillsAVideoFrame) {
  Bytes frame(6);
  pxf_view view;
  ASSERT_TRUE(is_ok(pxf_yuv420_view(frame.data(), 6, 2, 2, 0, PXF_YUV420_BT601_8, PXF_INTERLEAVED,
                                    PXF_MEMORY_HOST, &view)));
  ASSERT_TRUE(is_ok(pxf_run(parsed("canvas(2, 2, red)").get(), nullptr, &view, nullptr)));
  EXPECT_EQ(frame, (Bytes{81, 81, 81, 81, 90, 240}));
  pxf_shape shape;
  ASSERT_TRUE(
      is_ok(pxf_output_shape(parsed("normalize(sample=bf16)").get(), &view, &shape, nullptr)));
  EXPECT_EQ(shape.format, PXF_RGB16BF);
  EXPECT_EQ(shape.layout, PXF_PLANAR);
}

TEST(C, PlanesRegionsAndNamesReachThePipeline) {
  Bytes red{1, 2, 3};
  Bytes green{10, 20, 30};
  Bytes blue{100, 150, 200};
  const std::array<void*, 3> planes{red.data(), green.data(), blue.data()};
  pxf_view view = pxf_planar_view(planes.data(), 3, 3, 3, 1, 0, PXF_RGB8, PXF_MEMORY_HOST);
  ASSERT_TRUE(is_ok(pxf_region(&view, 1, 0, 2, 1, &view)));

  Bytes gray{20, 20};
  const pxf_view other = view_of(gray, 2, 1, PXF_GRAY8);
  const pxf_named_input input{"other", &other};
  const pxf_named_number level{"level", 17};
  pxf_options options = PXF_OPTIONS_INIT;
  options.inputs = &input;
  options.numbers = &level;
  options.input_count = options.number_count = 1;
  CImage result;
  ASSERT_TRUE(is_ok(pxf_run_to_image(parsed("difference($other) | threshold($level)").get(), &view,
                                     result.out(), &options)));
  EXPECT_EQ(result.bytes(), (Bytes{255, 0, 255, 0, 0, 255}));
}

TEST(C, AHistogramMayBeLongerThanA32BitProcessLetsARowBe) {
  std::array<std::uint16_t, 6> pixels{5, 900, 70, 6, 800, 71};
  const pxf_view view = pxf_host_view(pixels.data(), sizeof pixels, 2, 1, 0, PXF_RGB16);
  std::vector<double> counts(std::size_t{3} << 16);
  ASSERT_TRUE(is_ok(pxf_measure(parsed("histogram(65536)").get(), &view, counts.data(),
                                counts.size(), nullptr, nullptr)));
  EXPECT_EQ(std::ranges::count(counts, 1.0), 6);
  EXPECT_EQ(counts[(2 << 16) + 71], 1);
  ASSERT_TRUE(is_ok(pxf_apply("equalize", &view)));
  EXPECT_EQ(pixels, (std::array<std::uint16_t, 6>{0, 65535, 0, 65535, 0, 65535}));
}

TEST(C, TheOutputsShapeNeedsNoPixels) {
  const pxf_view view = pxf_host_view(nullptr, 0, 7, 5, 0, PXF_BGRA16 | PXF_PREMULTIPLIED);
  pxf_shape shape{};
  const auto fields = [&](const char* text) {
    EXPECT_TRUE(is_ok(pxf_output_shape(parsed(text).get(), &view, &shape, nullptr)));
    return std::vector<int>{shape.width, shape.height, shape.format,
                            static_cast<int>(shape.value_count)};
  };
  EXPECT_EQ(fields("gray"), (std::vector<int>{7, 5, PXF_GRAYA16 | PXF_PREMULTIPLIED, 0}));
  EXPECT_EQ(fields("histogram"), (std::vector<int>{0, 0, 0, 1024}));
  EXPECT_STREQ(pxf_pipeline_text(parsed("gray|box_blur( 5 )").get()), "gray | box_blur(5)");
}

TEST(C, PreparingTakesLargeViewsThatAreNotAllocated) {
  const pxf_view in = pxf_host_view(nullptr, 0, 8000, 6000, -32000, PXF_BGRA8);
  const pxf_view out = pxf_planar_view(nullptr, 0, 0, 8000, 6000, 0, PXF_RGBA8, PXF_MEMORY_HOST);
  EXPECT_TRUE(is_ok(pxf_prepare(parsed("invert").get(), &in, &out, nullptr)));
  EXPECT_TRUE(is_ok(pxf_prepare(parsed("invert").get(), &in, nullptr, nullptr)));

  const pxf_view small = pxf_host_view(nullptr, 0, 4, 4, 0, PXF_GRAY8);
  const pxf_named_input other{"other", &small};
  pxf_options options = PXF_OPTIONS_INIT;
  options.inputs = &other;
  options.input_count = 1;
  pxf_shape shape{};
  EXPECT_TRUE(fails(pxf_output_shape(parsed("difference($other)").get(), &in, &shape, &options),
                    PXF_ERROR_INVALID_ARGUMENT, {"4x4", "8000x6000"}));
}

TEST(C, TheHeaderAndTheLibraryAreOfOneRelease) {
  EXPECT_EQ(pxf_version(), pf::version());
  EXPECT_TRUE(pf::version().starts_with(std::to_string(PXF_VERSION_MAJOR) + "." +
                                        std::to_string(PXF_VERSION_MINOR) + "."));
}

TEST(C, TooSmallACapacitySaysWhatIsNeeded) {
  Bytes bytes{1, 2, 3, 3, 4, 5};
  const pxf_view view = view_of(bytes, 2, 1, PXF_BGR8);
  std::vector<double> values(4, -1);
  std::size_t count = 0;
  EXPECT_TRUE(fails(pxf_measure(parsed("mean").get(), &view, values.data(), 2, &count, nullptr),
                    PXF_ERROR_INVALID_ARGUMENT, {"3 numbers", "capacity is 2"}));
  EXPECT_EQ(count, 3);
  EXPECT_EQ(values, std::vector<double>(4, -1));
  EXPECT_TRUE(is_ok(pxf_measure(parsed("mean").get(), &view, values.data(), 4, nullptr, nullptr)));
  EXPECT_EQ(values, (std::vector<double>{4, 3, 2, -1}));
}

TEST(C, PicturesGoThroughFilesAndMemory) {
  const TemporaryFolder folder;
  Bytes bytes{1, 2, 3, 4, 5, 6};
  const pxf_view view = view_of(bytes, 2, 1, PXF_BGR8);
  const std::string path = folder / "серый 灰色.png";
  ASSERT_TRUE(is_ok(pxf_save(&view, path.c_str(), nullptr)));
  CImage image;
  ASSERT_TRUE(is_ok(pxf_load(path.c_str(), image.out(), nullptr)));
  EXPECT_EQ(image.bytes(), (Bytes{3, 2, 1, 6, 5, 4}));

  pxf_load_options loading = PXF_LOAD_OPTIONS_INIT;
  loading.format = PXF_BGRA8;
  pxf_save_options saving = PXF_SAVE_OPTIONS_INIT;
  saving.effort = PXF_EFFORT(9);
  for (const auto& [format, magic] : {std::pair{PXF_FILE_PNG, "\x89PNG"},
                                      {PXF_FILE_PPM, "P6"},
                                      {PXF_FILE_BMP, "BM"},
                                      {PXF_FILE_TIFF, "II*"},
                                      {PXF_FILE_WEBP, "RIFF"},
                                      {PXF_FILE_NPY, "\x93NUMPY"}}) {
    void* file = nullptr;
    std::size_t size = 0;
    ASSERT_TRUE(is_ok(pxf_encode(&view, format, &file, &size, &saving)));
    EXPECT_TRUE(std::string_view(static_cast<char*>(file), size).starts_with(magic)) << magic;
    EXPECT_TRUE(is_ok(pxf_decode(file, size, image.out(), &loading)));
    pxf_bytes_free(file);
    EXPECT_EQ(image.bytes(), (Bytes{1, 2, 3, 255, 4, 5, 6, 255}));
  }
}

TEST(C, MetadataFollowsAnImagesPixels) {
  const TemporaryFolder folder;
  pf::Image dense(4, 2, pf::gray8);
  dense.metadata().resolution = {300, 100};
  const std::string path = folder / "a.tif";
  const std::string other = folder / "b.png";
  pf::save(dense, path);
  CImage image;
  ASSERT_TRUE(is_ok(pxf_load(path.c_str(), image.out(), nullptr)));
  pxf_save_options saving = PXF_SAVE_OPTIONS_INIT;
  const auto saved = [&](const pxf_view* view) {
    EXPECT_TRUE(is_ok(pxf_save(view, other.c_str(), &saving)));
    const auto resolution = pf::load(other).metadata().resolution;
    return resolution ? std::lround(resolution->x) : 0;
  };
  ASSERT_TRUE(is_ok(pxf_apply("invert", image.view())));
  EXPECT_EQ(saved(image.view()), 300);

  pxf_pipeline* turn = nullptr;
  ASSERT_TRUE(is_ok(pxf_pipeline_parse("rotate(90)", &turn)));
  CImage turned;
  EXPECT_TRUE(is_ok(pxf_run_to_image(turn, image.view(), turned.out(), nullptr)));
  pxf_pipeline_free(turn);
  EXPECT_EQ(saved(turned.view()), 100);

  Bytes pixels(8);
  const pxf_view borrowed = pxf_host_view(pixels.data(), pixels.size(), 4, 2, 0, PXF_GRAY8);
  EXPECT_EQ(saved(&borrowed), 0);
  saving.metadata_from = image.get();
  EXPECT_EQ(saved(&borrowed), 300);
  EXPECT_EQ(saved(turned.view()), 100);
  saving.strip = 1;
  EXPECT_EQ(saved(image.view()), 0);
}

TEST(C, APageIsChosenAndItsFileIsNotReplacedByIt) {
  const TemporaryFolder folder;
  const std::string path = folder / "two.pgm";
  write_text(path, "P5 1 1 255\nAP5 1 1 255\nB");
  pxf_load_options loading = PXF_LOAD_OPTIONS_INIT;
  loading.require_whole = 1;
  CImage image;
  EXPECT_EQ(pxf_load(path.c_str(), image.out(), &loading), PXF_ERROR_UNSUPPORTED_FORMAT);
  loading.page = PXF_PAGE(1);
  ASSERT_TRUE(is_ok(pxf_load(path.c_str(), image.out(), &loading)));
  EXPECT_EQ(image.bytes(), Bytes{'B'});
  EXPECT_EQ(pxf_save(image.view(), path.c_str(), nullptr), PXF_ERROR_UNSUPPORTED_FORMAT);
  EXPECT_TRUE(contains(pxf_last_error(), {"other pages"}));
}

TEST(C, AnImageRemembersTheLevelsOfAnEdgeThroughBatches) {
  Bytes pixels{0, 255};
  const pxf_view bytes = pxf_host_view(pixels.data(), pixels.size(), 2, 1, 0, PXF_GRAY8);
  CImage deep;
  ASSERT_TRUE(is_ok(pxf_image_create(2, 1, PXF_GRAY16S, PXF_DEVICE_CPU, deep.out())));
  const auto run = [](const char* text, const pxf_view* in, const pxf_view* out) {
    pxf_pipeline* pipeline = nullptr;
    pxf_batch_item item{};
    item.in = in;
    item.out = out;
    EXPECT_TRUE(is_ok(pxf_pipeline_parse(text, &pipeline)));
    EXPECT_TRUE(is_ok(pxf_run_batch(pipeline, &item, 1, nullptr)));
    pxf_pipeline_free(pipeline);
  };
  run("sobel", &bytes, deep.view());
  run("copy", deep.view(), &bytes);
  EXPECT_EQ(pixels, (Bytes{255, 255}));
  pixels[0] = 128;
  run("copy", &bytes, deep.view());
  run("copy", deep.view(), &bytes);
  EXPECT_EQ(pixels, (Bytes{128, 255}));
}

TEST(C, PlainDataHasNoAlpha) {
  std::array<float, 4> flow{3, -2, 3, -2};
  const pxf_view view = pxf_host_view(flow.data(), sizeof flow, 2, 1, 0, PXF_GRAYA32F | PXF_DATA);
  ASSERT_TRUE(is_ok(pxf_apply("gaussian_blur(1)", &view)));
  EXPECT_EQ(flow, (std::array<float, 4>{3, -2, 3, -2}));
  EXPECT_EQ(pxf_pixel_bytes(PXF_RGBA8 | PXF_DATA | PXF_PREMULTIPLIED), 0);
}

TEST(C, WarningsGoToTheLog) {
  const TemporaryFolder folder;
  Bytes bytes{1, 2, 3, 4};
  const pxf_view view = view_of(bytes, 1, 1, PXF_RGBA8);
  const Log log;
  ASSERT_TRUE(is_ok(pxf_save(&view, (folder / "a.jpg").c_str(), nullptr)));
  EXPECT_TRUE(contains(log.text, {"1 ", folder / "a.jpg", "flattened"}));
}

TEST(C, ThreadsShareAPipelineAndKeepTheirOwnErrors) {
  const CPipeline blur = parsed("box_blur(3) | invert");
  const auto work = [&](int level) {
    EXPECT_STREQ(pxf_last_error(), "");
    const std::string step = "step" + std::to_string(level);
    for (int round = 0; round < 20; ++round) {
      Bytes bytes(700 * 500, level);
      const pxf_view view = view_of(bytes, 700, 500, PXF_GRAY8);
      EXPECT_NE(pxf_apply(step.c_str(), &view), PXF_OK);
      EXPECT_TRUE(is_ok(pxf_run(blur.get(), &view, &view, nullptr)));
      EXPECT_TRUE(contains(pxf_last_error(), {step}));
      EXPECT_EQ(bytes, Bytes(bytes.size(), 255 - level));
    }
  };
  std::array<std::jthread, 8> threads;
  for (int level = 0; level < 8; ++level) threads[level] = std::jthread(work, level);
}

TEST(C, RunsAndMeasuresInAGpusMemoryOnAStream) {
  if (pxf_check_device(PXF_DEVICE_CUDA) != PXF_OK) {
    ASSERT_EQ(std::getenv("PIXFUSE_TEST_NEEDS_GPU"), nullptr) << pxf_last_error();
    GTEST_SKIP() << "skipped: " << pxf_last_error();
  }
  Bytes bytes{10, 30};
  const pxf_view host = view_of(bytes, 2, 1, PXF_GRAY8);
  CImage pixels;
  CImage numbers;
  ASSERT_TRUE(is_ok(pxf_image_copy(&host, PXF_DEVICE_CUDA, pixels.out())));
  ASSERT_TRUE(is_ok(pxf_image_create(8, 1, PXF_GRAY8, PXF_DEVICE_CUDA, numbers.out())));
  CImage pinned;
  ASSERT_TRUE(is_ok(pxf_image_create_pinned(2, 1, PXF_GRAY8, PXF_DEVICE_CUDA, pinned.out())));
  EXPECT_EQ(pinned.view()->memory, PXF_MEMORY_PINNED);
  const pxf_view view = pxf_device_view(pixels.view()->planes[0].data, 2, 2, 1, 0, PXF_GRAY8);
  pxf_options options = PXF_OPTIONS_INIT;
  options.use_stream = 1;

  Log log;
  ASSERT_TRUE(is_ok(pxf_prepare(parsed("invert").get(), &view, &view, &options)));
  ASSERT_TRUE(is_ok(pxf_prepare(parsed("mean").get(), &view, nullptr, &options)));
  EXPECT_TRUE(contains(std::exchange(log.text, ""), {"kernel map", "kernel reduce"}));
  ASSERT_TRUE(is_ok(pxf_run(parsed("invert").get(), &view, &view, &options)));
  ASSERT_TRUE(is_ok(pxf_measure_into(parsed("mean").get(), &view,
                                     static_cast<double*>(numbers.view()->planes[0].data),
                                     PXF_MEMORY_CUDA, 1, nullptr, &options)));
  EXPECT_EQ(log.text, "");

  double mean = 0;
  const pxf_view result = pxf_host_view(&mean, sizeof mean, 8, 1, 0, PXF_GRAY8);
  ASSERT_TRUE(is_ok(pxf_run(parsed("copy").get(), numbers.view(), &result, &options)));
  EXPECT_EQ(mean, 235);
  EXPECT_TRUE(fails(
      pxf_measure_into(parsed("mean").get(), &view, &mean, PXF_MEMORY_CUDA, 1, nullptr, &options),
      PXF_ERROR_INVALID_ARGUMENT, {"values", "isn't CUDA device memory"}));
}

}  // namespace
}  // namespace test
