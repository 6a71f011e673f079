// The GPU's JPEG encoder writes libjpeg's bytes, alone and in whole jobs.

#include <thread>

#include "backends/jpeg_cases.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"
#include "support/gpu.hpp"

namespace test {
namespace {

class GpuJpegEncoding : public GpuJpegTest {};

TEST_P(GpuJpegEncoding, PicturesOfEveryKindGiveLibjpegsFile) {
  using enum pf::Subsampling;
  constexpr int batch_size = 4;
  for (int i = 0; i < file_count() && !HasFailure(); i += batch_size) {
    const int kind = between(random, 0, 2);
    JpegRecipe recipe{.sampling = {kind == 0 ? 1 : 2, kind == 2 ? 2 : 1, 1, 1},
                      .quality = any_recipe(random).quality,
                      .optimizes = between(random, 0, 1) == 0};
    std::vector<pf::Image> pictures;
    std::vector<std::string> expected;
    for (int k = 0; k < batch_size; ++k) {
      const pf::Image picture = any_picture(random, longest_side());
      JpegRecipe own = recipe;
      if (!has_color(picture.format())) own.sampling = {1, 1, 1, 1};
      expected.push_back(written_by_libjpeg(picture, own));
      pictures.push_back(picture.to(pf::cuda()));
    }
    std::vector<std::vector<std::byte>> files;
    const auto launched = kernels_launched_by([&] {
      files = pf::encode(pictures, FileFormat::jpeg,
                         {.quality = recipe.quality,
                          .subsampling = std::array{yuv444, yuv422, yuv420}[kind],
                          .effort = recipe.optimizes ? 1 : 0});
    });
    EXPECT_TRUE(launched.contains("write_scans"));
    EXPECT_EQ(launched.contains("count_symbols"), recipe.optimizes);
    for (int k = 0; k < batch_size; ++k) EXPECT_TRUE(text_of(files.at(k)) == expected[k]) << i + k;
  }
}

TEST_P(GpuJpegEncoding, AnyViewAndOptionsGiveTheCpusFile) {
  const pf::Image picture = picture_of(random, Content::photograph, 261, 141, false);
  pf::Image other(261, 141, pf::bgra16, pf::cuda());
  pf::copy().run(picture, other);
  pf::Metadata metadata;
  metadata.xmp = blob_of("<x/>");
  for (const int effort : {0, 1, 9}) {
    const pf::SaveOptions options{.effort = effort, .metadata = metadata, .keep_metadata = true};
    const std::vector<std::byte> expected = pf::encode(picture.view(), FileFormat::jpeg, options);
    EXPECT_TRUE(pf::encode(other.view(), FileFormat::jpeg, options) == expected) << effort;
    EXPECT_TRUE(pf::GpuJpeg().encode(picture, options) == expected) << effort;
  }
}

TEST_P(GpuJpegEncoding, AReplacedFileKeepsItsSamplingAndTablesAsOnTheCpu) {
  const TemporaryFolder folder;
  for (int i = 0; i < file_count() / 3; ++i) {
    const pf::Image picture = any_picture(random, 70);
    const std::string file = written_by_libjpeg(picture, any_recipe(random)) + "a trailer";
    for (const pf::Device device : {pf::cpu(), pf::cuda()}) {
      const auto path = folder / (device == pf::cpu() ? "cpu.jpg" : "gpu.jpg");
      write_text(path, file);
      pf::run_file(pf::invert(), path, path, {.run = {.device = device}, .save = {.sync = false}});
    }
    EXPECT_TRUE(read_text(folder / "gpu.jpg") == read_text(folder / "cpu.jpg")) << i;
  }
}

TEST_P(GpuJpegEncoding, JobsOfManyThreadsWriteTheCpusFiles) {
  const TemporaryFolder folder;
  const pf::GpuJpeg jpeg;
  const pf::Image second(50, 30, pf::gray8);
  constexpr std::array texts{"thumbnail(20)", "resize(50, 30) | gray", "crop(37, 21, 50, 30)",
                             "resize(50, 30) | gray | add($second)"};
  std::vector<std::jthread> callers;
  for (int i = 0; i < 24; ++i) {
    const pf::Image picture = picture_of(random, Content::photograph, 200 + i, 120, false);
    std::string file = i == 5   ? encoded(picture, FileFormat::bmp)
                       : i == 9 ? encoded(picture, FileFormat::jpeg, {.effort = 9})
                                : written_by_libjpeg(picture, any_recipe(random));
    if (i % 3 == 1) file.insert(2, jpeg_segment(0xe1, "Exif\0\0"s + camera_exif(i / 3 + 1, true)));
    // Spare bytes before the end marker give a warning.
    if (i == 14) file.insert(file.size() - 2, 40, 'x');
    write_text(folder / std::to_string(i), file);
    callers.emplace_back([&, i] {
      const auto pipeline = pf::Pipeline::parse(texts[i % texts.size()]);
      const auto output = folder / (std::to_string(i) + (i % 7 == 6 ? ".png" : ".jpg"));
      std::string warnings;
      pf::RunFileOptions options{
          .load = {.on_warning = [&](const std::string& text) { warnings += text; }},
          .run = {.device = pf::cpu()},
          .save = {.sync = false},
          .draft = i >= 12};
      if (i % texts.size() == 3) options.run.inputs.emplace("second", second);
      pf::run_file(pipeline, folder / std::to_string(i), output, options);
      const std::string expected = read_text(output);
      const std::string expected_warnings = std::exchange(warnings, {});
      std::filesystem::remove(output);
      jpeg.run_file(pipeline, folder / std::to_string(i), output, options);
      EXPECT_TRUE(read_text(output) == expected) << i;
      EXPECT_EQ(warnings, expected_warnings) << i;
    });
  }
}

TEST_ON(GpuJpegEncoding, std::vector{tuned_backends().back()});

}  // namespace
}  // namespace test
