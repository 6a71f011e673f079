// The C functions that read and write many files at once, and files on a GPU.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <span>
#include <utility>

#include "support/c_interface.hpp"

namespace test {
namespace {

std::string encoded(const pxf_view* view, pxf_file_format format) {
  void* bytes = nullptr;
  std::size_t size = 0;
  EXPECT_TRUE(is_ok(pxf_encode(view, format, &bytes, &size, nullptr)));
  std::string file(static_cast<const char*>(bytes), size);
  pxf_bytes_free(bytes);
  return file;
}

Bytes pixels_of(const pxf_image* image) {
  CImage copy;
  EXPECT_TRUE(is_ok(pxf_image_copy(pxf_image_view(image), PXF_DEVICE_CPU, copy.out())));
  return copy.bytes();
}

// Three files of noise, on the disk and in memory: a gray JPEG, a colour JPEG and a PNG. Each has
// its own size and its own resolution.
class CFiles : public testing::Test {
 protected:
  static constexpr std::size_t count = 3;

  void SetUp() override {
    std::mt19937 random(1);
    for (std::size_t i = 0; i < count; ++i) {
      const auto number = static_cast<int>(i);
      pf::Image image(20 + number, 17, i == 0 ? pf::gray8 : pf::rgb8);
      for (std::uint8_t& sample :
           std::span(static_cast<std::uint8_t*>(image.data()), image.size_bytes()))
        sample = static_cast<std::uint8_t>(random());
      image.metadata().resolution = {100.0 + number, 100.0 + number};
      pf::save(image, names[i]);
      contents[i] = read_text(names[i]);
      paths[i] = names[i].c_str();
      files[i] = contents[i].data();
      sizes[i] = contents[i].size();
    }
  }

  void TearDown() override { free_images(); }

  void free_images() {
    for (pxf_image*& image : images) pxf_image_free(std::exchange(image, nullptr));
  }

  pxf_status load_all() {
    free_images();
    return pxf_load_batch(paths.data(), count, images.data(), &loading);
  }

  pxf_status decode_all() {
    free_images();
    return pxf_decode_batch(files.data(), sizes.data(), count, images.data(), &loading);
  }

  // Checks `images`, and the JPEGs that they give, against each file taken alone on the CPU.
  void expect_the_same_as_alone(pxf_memory memory) {
    std::array<const pxf_view*, count> views{};
    std::ranges::transform(images, views.begin(), pxf_image_view);
    std::array<void*, count> results{};
    std::array<std::size_t, count> result_sizes{};
    ASSERT_TRUE(is_ok(pxf_encode_batch(views.data(), count, PXF_FILE_JPEG, results.data(),
                                       result_sizes.data(), nullptr)));
    pxf_load_options on_cpu = loading;
    on_cpu.device = PXF_DEVICE_CPU;
    for (std::size_t i = 0; i < count; ++i) {
      CImage alone;
      EXPECT_TRUE(is_ok(pxf_load(paths[i], alone.out(), &on_cpu)));
      EXPECT_EQ(views[i]->memory, memory);
      EXPECT_EQ(pixels_of(images[i]), alone.bytes());
      EXPECT_EQ(std::string(static_cast<const char*>(results[i]), result_sizes[i]),
                encoded(alone.view(), PXF_FILE_JPEG));
      pxf_bytes_free(results[i]);
    }
  }

  const TemporaryFolder folder;
  const std::array<std::string, count> names{folder / "a.jpg", folder / "b.jpg", folder / "c.png"};
  std::array<std::string, count> contents;
  std::array<const char*, count> paths{};
  std::array<const void*, count> files{};
  std::array<std::size_t, count> sizes{};
  std::array<pxf_image*, count> images{};
  pxf_load_options loading = PXF_LOAD_OPTIONS_INIT;
};

TEST_F(CFiles, ABatchGivesWhatEachFileGivesAlone) {
  for (const pxf_format format : {0, static_cast<int>(PXF_BGRA8)}) {
    loading.format = format;
    ASSERT_TRUE(is_ok(load_all()));
    expect_the_same_as_alone(PXF_MEMORY_HOST);
    ASSERT_TRUE(is_ok(decode_all()));
    expect_the_same_as_alone(PXF_MEMORY_HOST);
  }
}

TEST_F(CFiles, AnEmptyBatchNeedsNoArrays) {
  EXPECT_TRUE(is_ok(pxf_load_batch(nullptr, 0, nullptr, nullptr)));
  EXPECT_TRUE(is_ok(pxf_decode_batch(nullptr, nullptr, 0, nullptr, nullptr)));
  EXPECT_TRUE(is_ok(pxf_encode_batch(nullptr, 0, PXF_FILE_PNG, nullptr, nullptr, nullptr)));
}

TEST_F(CFiles, AFileThatFailsIsNamedAndNoImageIsMade) {
  constexpr std::array<pxf_image*, count> none{};
  loading.format = PXF_GRAY8;
  EXPECT_TRUE(fails(load_all(), PXF_ERROR_FORMAT_MISMATCH, {"b.jpg: it is rgb8"}));
  EXPECT_EQ(images, none);
  EXPECT_TRUE(fails(decode_all(), PXF_ERROR_FORMAT_MISMATCH, {"file 1: it is rgb8"}));
  loading.format = 0;

  CImage earlier;
  pxf_image** const handle = earlier.out();
  ASSERT_TRUE(is_ok(pxf_load(paths[0], handle, nullptr)));
  std::array<pxf_image*, count> stale{*handle, *handle, *handle};
  sizes[2] /= 2;
  EXPECT_TRUE(fails(pxf_decode_batch(files.data(), sizes.data(), count, stale.data(), nullptr),
                    PXF_ERROR_CORRUPT_FILE, {"file 2: "}));
  EXPECT_EQ(stale, none);
  loading.lenient = 1;
  const Log log;
  EXPECT_TRUE(is_ok(decode_all()));
  EXPECT_TRUE(contains(log.text, {"1 file 2: "}));

  paths[1] = nullptr;
  files[1] = nullptr;
  EXPECT_TRUE(fails(load_all(), PXF_ERROR_INVALID_ARGUMENT, {"file 1: path is null"}));
  EXPECT_TRUE(fails(decode_all(), PXF_ERROR_INVALID_ARGUMENT, {"file 1: bytes is null"}));
  EXPECT_TRUE(fails(pxf_load_batch(nullptr, 1, images.data(), nullptr), PXF_ERROR_INVALID_ARGUMENT,
                    {"paths is null"}));
  EXPECT_TRUE(fails(pxf_load_batch(paths.data(), 1, nullptr, nullptr), PXF_ERROR_INVALID_ARGUMENT,
                    {"out is null"}));
  EXPECT_TRUE(fails(pxf_decode_batch(files.data(), nullptr, 1, images.data(), nullptr),
                    PXF_ERROR_INVALID_ARGUMENT, {"sizes is null"}));
  EXPECT_TRUE(fails(pxf_load_batch(paths.data(), SIZE_MAX, images.data(), nullptr),
                    PXF_ERROR_LIMIT_EXCEEDED, {"count is"}));
}

TEST_F(CFiles, APictureThatFailsIsNamedAndNoFileIsMade) {
  ASSERT_TRUE(is_ok(load_all()));
  pxf_view too_tall = *pxf_image_view(images[1]);
  ++too_tall.height;
  std::array<const pxf_view*, 2> views{pxf_image_view(images[0]), &too_tall};
  std::array<void*, 2> results{&too_tall, &too_tall};
  std::array<std::size_t, 2> result_sizes{1, 1};
  pxf_save_options saving = PXF_SAVE_OPTIONS_INIT;
  const auto encode = [&] {
    return pxf_encode_batch(views.data(), 2, PXF_FILE_PNG, results.data(), result_sizes.data(),
                            &saving);
  };
  EXPECT_TRUE(fails(encode(), PXF_ERROR_INVALID_ARGUMENT, {"image 1: "}));
  EXPECT_EQ(results, (std::array<void*, 2>{}));
  EXPECT_EQ(result_sizes, (std::array<std::size_t, 2>{}));
  views[1] = nullptr;
  EXPECT_TRUE(fails(encode(), PXF_ERROR_INVALID_ARGUMENT, {"image 1: view is null"}));
  saving.metadata_from = images[0];
  EXPECT_TRUE(fails(encode(), PXF_ERROR_INVALID_ARGUMENT, {"metadata_from", "null for a batch"}));
}

TEST_F(CFiles, OptionsOfAnEarlierReleaseEndBeforeTheDevice) {
  loading.reserved = 1;
  EXPECT_TRUE(fails(load_all(), PXF_ERROR_INVALID_ARGUMENT, {"reserved"}));
  loading.device = -1;
  loading.struct_size = offsetof(pxf_load_options, device);
  ASSERT_TRUE(is_ok(load_all()));
  EXPECT_EQ(pxf_image_view(images[0])->memory, PXF_MEMORY_HOST);
}

TEST_F(CFiles, AGpuReadsAndWritesWhatTheCpuDoes) {
  loading.device = PXF_DEVICE_CUDA;
  if (pxf_check_device(PXF_DEVICE_CUDA) != PXF_OK) {
    ASSERT_EQ(std::getenv("PIXFUSE_TEST_NEEDS_GPU"), nullptr) << pxf_last_error();
    GTEST_SKIP() << "skipped: " << pxf_last_error();
  }
  ASSERT_TRUE(is_ok(load_all()));
  expect_the_same_as_alone(PXF_MEMORY_CUDA);
  loading.format = PXF_BGRA8;
  ASSERT_TRUE(is_ok(decode_all()));
  expect_the_same_as_alone(PXF_MEMORY_CUDA);

  CImage on_gpu;
  CImage on_cpu;
  ASSERT_TRUE(is_ok(pxf_decode(files[1], sizes[1], on_gpu.out(), &loading)));
  EXPECT_EQ(on_gpu.view()->memory, PXF_MEMORY_CUDA);
  EXPECT_EQ(on_gpu.view()->format, PXF_BGRA8);
  ASSERT_TRUE(is_ok(pxf_image_copy(on_gpu.view(), PXF_DEVICE_CPU, on_cpu.out())));
  for (const pxf_file_format format : {PXF_FILE_JPEG, PXF_FILE_BMP})
    EXPECT_EQ(encoded(on_gpu.view(), format), encoded(on_cpu.view(), format));
  const std::string path = folder / "saved.jpg";
  ASSERT_TRUE(is_ok(pxf_save(on_gpu.view(), path.c_str(), nullptr)));
  EXPECT_EQ(read_text(path), encoded(on_cpu.view(), PXF_FILE_JPEG));
}

}  // namespace
}  // namespace test
