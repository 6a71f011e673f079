// Checks that JPEGs decoded and encoded by nvJPEG are close to the CPU's.

#include <thread>

#include "codec/jpeg/nvjpeg.hpp"
#include "image/view.hpp"
#include "support/backend.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"

namespace test {
namespace {

class GpuJpegs : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    try {
      jpeg_.emplace();
    } catch (const pf::Error& error) {
      ASSERT_EQ(error.code(), pf::ErrorCode::device_unavailable) << error.what();
      GTEST_SKIP() << "skipped: " << error.what();
    }
  }

  [[nodiscard]] const pf::GpuJpeg& jpeg() const { return jpeg_.value(); }

  [[nodiscard]] pf::Image on_gpu(const std::string& file,
                                 const pf::LoadOptions& options = {}) const {
    return jpeg().decode(std::array{std::as_bytes(std::span(file))}, options).at(0);
  }

  // Returns a smooth picture with no two corners or channels alike.
  static pf::Image waves(int width, int height, bool is_gray = false, int phase = 0) {
    const pf::Image color =
        (pf::canvas(width, height, 0) |
         pf::Pipeline::parse(
             "map(r = x / width, g = y / height, b = 0.5 + 0.4 * sin($t + x / 30))"))
            .generate({.device = pf::cpu(), .numbers = {{"t", phase}}});
    return is_gray ? pf::gray()(color, {.device = pf::cpu()}) : color;
  }

  static testing::AssertionResult are_near(const pf::Image& actual, const pf::Image& expected,
                                           int most = 6) {
    if (actual.width() != expected.width() || actual.height() != expected.height() ||
        actual.format() != expected.format())
      return testing::AssertionFailure() << "the size or the format differs";
    const Bytes first = samples_of(actual.to(pf::cpu()));
    const Bytes second = samples_of(expected);
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (std::abs(first[i] - second[i]) > most)
        return testing::AssertionFailure()
               << "byte " << i << " is " << +first[i] << ", not " << +second[i];
    }
    return testing::AssertionSuccess();
  }

 private:
  std::optional<pf::GpuJpeg> jpeg_;
};

TEST_P(GpuJpegs, OfEachKindAreDecodedThereWithTheEnginesAndWithout) {
  using enum pf::Subsampling;
  for (const bool uses_engines : {true, false}) {
    pf::detail::cuda::Nvjpeg nvjpeg(0, uses_engines);
    std::vector<std::string> files;
    for (int i = 0; i < 17; ++i) {
      files.push_back(encoded(waves(201 + 16 * i, 130 - i, i % 4 == 3, i), FileFormat::jpeg,
                              {.subsampling = std::array{yuv444, yuv422, yuv420}[i % 3]}));
    }
    std::vector<pf::Image> images;
    images.reserve(files.size());
    std::vector<pf::detail::cuda::Nvjpeg::Decoding> batch;
    for (const std::string& file : files) {
      const pf::Image plain = decoded(file);
      batch.push_back(
          {pf::detail::bytes_of(std::string_view(file)),
           images.emplace_back(plain.width(), plain.height(), plain.format(), pf::cuda())});
    }
    nvjpeg.decode(batch);
    for (std::size_t i = 0; i < files.size(); ++i) {
      EXPECT_TRUE(batch[i].is_done) << i;
      EXPECT_TRUE(are_near(images[i], decoded(files[i]))) << i << ", engines " << uses_engines;
    }
    for (const pf::Image& image : {std::cref(images[0]), std::cref(images[3])})
      EXPECT_TRUE(nvjpeg.encode(image, {90, pf::detail::cuda::nvjpeg::Chroma::full, false}));
  }
}

TEST_P(GpuJpegs, AreTurnedUprightAndKeepTheirMetadata) {
  const std::string plain = encoded(waves(260, 140), FileFormat::jpeg);
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const std::string file = plain.substr(0, 2) +
                             jpeg_segment(0xe1, "Exif\0\0"s + camera_exif(orientation, true)) +
                             plain.substr(2);
    const pf::Image image = on_gpu(file);
    EXPECT_EQ(image.device(), pf::cuda());
    EXPECT_TRUE(are_near(image, decoded(file))) << orientation;
    EXPECT_EQ(image.metadata().exif, decoded(file).metadata().exif);
  }
}

TEST_P(GpuJpegs, ThatItCannotTakeGoToTheCpuAndBadOnesAreErrors) {
  const pf::Image picture = waves(260, 140);
  for (const std::string& file :
       {encoded(picture, FileFormat::jpeg, {.effort = 9}), encoded(picture, FileFormat::png)})
    EXPECT_TRUE(are_near(on_gpu(file), decoded(file), 0));
  for (const int side : {1, 3, 9}) {
    const std::string tiny =
        encoded(flat_image<std::uint8_t>(side, side, pf::rgb8, 99), FileFormat::jpeg);
    EXPECT_TRUE(are_near(on_gpu(tiny), decoded(tiny)));
    EXPECT_TRUE(are_near(pf::decode(jpeg().encode(decoded(tiny))), decoded(tiny)));
  }
  const std::string whole = encoded(picture, FileFormat::jpeg);
  std::string spoilt = whole;
  spoilt.replace(whole.size() - 200, 2, "\xff\xd5");
  for (const std::string& file : {whole.substr(0, whole.size() - 200), spoilt})
    EXPECT_TRUE(refuses([&] { return on_gpu(file); }, pf::ErrorCode::corrupt_file, {"file 0: "}));
  std::string warning;
  static_cast<void>(on_gpu(whole + "....ftypmp42",
                           {.on_warning = [&](const std::string& text) { warning = text; }}));
  EXPECT_TRUE(contains(warning, {"video"}));
}

TEST_P(GpuJpegs, AreEncodedAsTheOptionsSayFromAnyView) {
  const pf::Image picture = waves(261, 141);
  const std::string usual = text_of(jpeg().encode(picture));
  EXPECT_TRUE(are_near(decoded(usual), picture, 12));
  EXPECT_LT(jpeg().encode(picture, {.quality = 30}).size(), usual.size());
  EXPECT_LT(jpeg().encode(picture, {.effort = 1}).size(), usual.size());
  // The subsampling shows in the sampling factors of the first component in the frame header.
  for (const auto& [subsampling, factors] : {std::pair{pf::Subsampling::yuv444, 0x11},
                                             {pf::Subsampling::yuv422, 0x21},
                                             {pf::Subsampling::yuv420, 0x22}}) {
    const std::string file = text_of(jpeg().encode(picture, {.subsampling = subsampling}));
    EXPECT_EQ(file.at(file.find("\xff\xc0\0\x11"s) + 11), factors);
  }
  pf::Image other(261, 141, pf::bgra16, pf::cuda());
  pf::copy().run(picture, other);
  pf::Metadata metadata;
  metadata.xmp = blob_of("<x/>");
  const pf::Image again =
      pf::decode(jpeg().encode(other, {.metadata = metadata, .keep_metadata = true}));
  EXPECT_TRUE(are_near(again, decoded(usual), 0));
  EXPECT_EQ(again.metadata().xmp, metadata.xmp);
  EXPECT_EQ(text_of(jpeg().encode(picture, {.effort = 9})),
            encoded(picture, FileFormat::jpeg, {.effort = 9}));
}

TEST_P(GpuJpegs, GoFromFileToFileOnManyThreads) {
  const TemporaryFolder folder;
  const auto pipeline = pf::Pipeline::parse("resize(100, 50) | gray");
  std::vector<std::jthread> callers;
  callers.reserve(20);
  for (int i = 0; i < 20; ++i) {
    callers.emplace_back([&, i] {
      const auto input = folder / (std::to_string(i) + (i == 5 ? ".bmp" : ".jpg"));
      const auto output = folder / (std::to_string(i) + (i % 7 == 6 ? "-out.png" : "-out.jpg"));
      pf::save(waves(200, 100, false, i), input);
      for (int round = 0; round < 3; ++round)
        EXPECT_EQ(jpeg().run_file(pipeline, input, output).width, 100);
      EXPECT_TRUE(are_near(pf::load(output), pipeline(pf::load(input), {.device = pf::cpu()})))
          << i;
    });
  }
}

TEST_ON(GpuJpegs, std::vector{tuned_backends().back()});

}  // namespace
}  // namespace test
