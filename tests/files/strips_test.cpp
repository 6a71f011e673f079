// Pictures that pass through in strips give the same bytes as whole ones.

#include "job/load.hpp"
#include "support/backend.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"
#include "support/sample_files.hpp"

namespace test {
namespace {

Bytes stored_pixels(const std::string& file, int strip_rows) {
  pf::detail::Input input(pf::detail::bytes_of(file));
  const pf::LoadOptions options;
  const auto reader = pf::detail::io::open_file(input, {}, options).reader;
  pf::Image image(reader->header.width, reader->header.height, reader->header.format);
  pf::detail::io::for_each_strip(image, strip_rows,
                                 [&](const pf::View& strip, int) { reader->read(strip); });
  reader->finish();
  return samples_of(image);
}

TEST(Strips, EachReaderGivesTheSameRowsInStripsOfAnyHeight) {
  for (const auto& [parser, file] : sample_files()) {
    for (const int rows : {1, 4})
      EXPECT_EQ(stored_pixels(file, rows), stored_pixels(file, 1000)) << parser;
  }
}

TEST(Strips, RunFileWritesWhatLoadRunAndSaveWould) {
  const TemporaryFolder folder;
  const std::array texts{"copy",
                         "gray | box_blur(5) | threshold(99)",
                         "box_blur(20, border=reflect101) | box_blur(1)",
                         "box_blur(3, border=wrap)",
                         "convert(f32) | box_blur(2, border=constant)",
                         "box_blur(90)",
                         "morph_gradient(2) | add(sobel)"};
  const std::array formats{FileFormat::png,  FileFormat::tga, FileFormat::tiff, FileFormat::bmp,
                           FileFormat::jpeg, FileFormat::npy, FileFormat::pfm,  FileFormat::ppm};
  const pf::LoadOptions loading{.alpha = pf::FileAlpha::keep};
  Random random(9);
  for (std::size_t i = 0; i < 24; ++i) {
    const pf::Image image = noise(random, between(random, 300, 400), between(random, 500, 700),
                                  one_of(random, std::array{pf::rgb8, pf::rgba8, pf::graya16}));
    pf::save(image, folder / "in",
             {.format = one_of(random, formats),
              .metadata = pf::Metadata{.resolution = pf::Resolution{72, 72}}});
    const auto pipeline = pf::Pipeline::parse(texts[i % texts.size()]);
    const FileFormat format = formats[i % formats.size()];
    const pf::RunFileResult result = pf::run_file(
        pipeline, folder / "in", folder / "out",
        {.load = loading, .run = {.threads = between(random, 1, 5)}, .save = {.format = format}});
    const pf::Image expected = pipeline(pf::load(folder / "in", loading));
    EXPECT_TRUE(read_text(folder / "out") == encoded(expected, format))
        << pipeline.text() << " to " << to_string(format);
    EXPECT_EQ(result.format, expected.format());
    EXPECT_EQ(result.height, image.height());
  }
}

pf::MemoryNeed need_of(const std::string& text, const std::string& input, const std::string& output,
                       const pf::SaveOptions& saving = {}) {
  std::vector<pf::MemoryNeed> needs;
  pf::run_file(pf::Pipeline::parse(text), input, output,
               {.load = {.on_memory_need = [&](const auto& need) { needs.push_back(need); }},
                .run = {.threads = 1},
                .save = saving});
  EXPECT_EQ(needs.size(), 1);
  return needs.at(0);
}

TEST(Strips, AJobSaysWhatMemoryItNeedsAndWhy) {
  const TemporaryFolder folder;
  const std::string in = folder / "in.pgm";
  const std::string out = folder / "out.pgm";
  constexpr std::uint64_t size_bytes = 1000 * 2000;
  pf::save(pf::Image(1000, 2000, pf::gray8), in);
  const pf::MemoryNeed in_strips = need_of("box_blur(2)", in, out);
  EXPECT_LT(in_strips.size_bytes, size_bytes / 2);
  EXPECT_EQ(in_strips.reason, "");
  EXPECT_EQ(need_of("box_blur(2, border=wrap)", in, out).size_bytes, 2 * size_bytes);
  EXPECT_EQ(need_of("resize(scale=0.5)", in, out).size_bytes, size_bytes + size_bytes / 4);
  EXPECT_EQ(need_of("canvas(30, 20, [1, 2, 3])", "", folder / "made.ppm").size_bytes, 30 * 20 * 3);
  EXPECT_TRUE(contains(need_of("invert", in, folder / "out.bmp").reason, {"BMP"}));
  EXPECT_TRUE(contains(need_of("invert", in, folder / "a.jpg", {.effort = 5}).reason, {"effort"}));
  EXPECT_TRUE(contains(need_of("invert", folder / "a.jpg", out).reason, {"progressive"}));
}

TEST(Strips, RefusingTheMemoryLeavesNoOutput) {
  const TemporaryFolder folder;
  pf::save(pf::Image(3, 2, pf::rgb8), folder / "in.ppm");
  const pf::LoadOptions loading{.on_memory_need = [](const pf::MemoryNeed& need) {
    throw std::length_error(std::to_string(need.size_bytes));
  }};
  EXPECT_THROW(pf::load(folder / "in.ppm", loading), std::length_error);
  EXPECT_THROW(pf::run_file({}, folder / "in.ppm", folder / "out.png", {.load = loading}),
               std::length_error);
  EXPECT_EQ(folder.file_count(), 1);
}

TEST(Strips, AnInputThatFailsPartWayIsNamedAndLeavesTheOutputWhole) {
  const TemporaryFolder folder;
  Random random(10);
  const std::string file = encoded(noise(random, 600, 600, pf::rgb8), FileFormat::jpeg);
  write_text(folder / "cut.jpg", file.substr(0, file.size() * 3 / 4));
  write_text(folder / "out.png", "old");
  try {
    pf::run_file(pf::box_blur(1), folder / "cut.jpg", folder / "out.png", {.run = {.threads = 3}});
    ADD_FAILURE() << "nothing was thrown";
  } catch (const pf::Error& error) {
    EXPECT_EQ(error.what(), folder / "cut.jpg" + ": the JPEG file is cut short");
  }
  EXPECT_EQ(read_text(folder / "out.png"), "old");
  EXPECT_EQ(folder.file_count(), 2);
}

}  // namespace
}  // namespace test
