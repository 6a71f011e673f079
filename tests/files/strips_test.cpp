// Pictures that pass through in strips give the same bytes as whole ones.

#include <fmt/format.h>

#include "job/open_file.hpp"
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
  EXPECT_EQ(need_of("transpose", in, out).size_bytes, 2 * size_bytes);
  EXPECT_EQ(need_of("crop(32, 500, 40, 30) | transpose", in, out).size_bytes, 2 * 40 * 30);
  EXPECT_TRUE(contains(need_of("invert", in, folder / "out.bmp").reason, {"BMP"}));
  EXPECT_TRUE(contains(need_of("invert", in, folder / "a.jpg", {.effort = 5}).reason, {"effort"}));
  EXPECT_TRUE(contains(need_of("invert", folder / "a.jpg", out).reason, {"progressive"}));
}

TEST(Strips, GeometryHoldsOnlyStrips) {
  const TemporaryFolder folder;
  const std::string in = folder / "in.pgm";
  const std::string out = folder / "out.pgm";
  constexpr std::uint64_t size_bytes = 4000 * 6000;
  pf::save(pf::Image(4000, 6000, pf::gray8), in);
  for (const char* const text :
       {"crop(10, 20, 3000, 5000)", "resize(scale=0.5)", "resize(3000, 7000, filter=nearest)",
        "thumbnail(300)", "pad(50, border=reflect)", "flip(horizontal)", "map(v * x / width + y)",
        "map(v[-1, 2])", "box_blur(3) | crop(1, 1, 3900, 5900) | thumbnail(1000) | sharpen"}) {
    const pf::MemoryNeed need = need_of(text, in, out);
    EXPECT_LT(need.size_bytes, size_bytes / 4) << text;
    EXPECT_EQ(need.reason, "") << text;
  }
  EXPECT_LT(need_of("noise(4000, 6000) | box_blur(9)", "", folder / "made.ppm").size_bytes,
            size_bytes / 4);
}

// A step that may follow any other, on a picture of this size.
std::string random_step(Random& random, int width, int height) {
  const char* const border =
      one_of(random, std::array{"replicate", "reflect", "reflect101", "constant", "wrap"});
  const char* const filter =
      one_of(random, std::array{"linear", "nearest", "area", "cubic", "lanczos"});
  const int x = between(random, 0, width / 2);
  const int y = between(random, 0, height / 2);
  const int some = between(random, 1, 9);
  const std::array steps{
      fmt::format("crop({}, {}, {}, {})", x, y, between(random, 1, width - x),
                  between(random, 1, height - y)),
      fmt::format("crop({}, {}, {}, {})", x / 9, y / 9, width - x / 4, height - y / 4),
      fmt::format("resize({}, {}, filter={}, border={})", 20 + x, 20 + 3 * y, filter, border),
      fmt::format("resize({}, {}, fit={})", 300 + x, 300 + y,
                  some % 2 == 0 ? "cover" : "letterbox"),
      fmt::format("thumbnail({})", 20 + y),
      fmt::format("pad(left={}, top={}, bottom={}, border={})", some, y, x, border),
      fmt::format("flip({})", some > 2 ? "horizontal" : "both"),
      fmt::format("map(v * x / width + v[{}, {}] * y / height, border={})", some - 5, 4 - some,
                  border),
      fmt::format("box_blur({}, border={})", some, border),
      fmt::format("unsharp({}, border={})", some / 3.0, border),
      fmt::format("composite(crop(0, 0, {}, {}) | invert, {}, {})", width - x, height - y, -some,
                  some),
      fmt::format("add(flip(horizontal) | erode(1))"),
      fmt::format("rotate({})", some * 30)};
  return one_of(random, steps);
}

TEST(Strips, RandomGeometryFromFileToFileEqualsAWholeRun) {
  const TemporaryFolder folder;
  const std::array formats{FileFormat::png, FileFormat::tga, FileFormat::tiff, FileFormat::bmp,
                           FileFormat::ppm};
  Random random(12);
  int streamed = 0;
  constexpr int cases = 120;
  for (int i = 0; i < cases; ++i) {
    // A strip has 256 KB, so these pictures have several.
    const pf::Image image =
        noise(random, between(random, 500, 600), between(random, 600, 900), pf::rgb8);
    pf::save(image, folder / "in", {.format = one_of(random, formats), .effort = 1});
    pf::Pipeline pipeline;
    for (int steps = between(random, 1, 4); steps > 0; --steps) {
      const pf::Shape shape = pipeline.output_shape(image);
      pipeline = pipeline | pf::Pipeline::parse(random_step(random, shape.width, shape.height));
    }
    const pf::SaveOptions saving{.format = one_of(random, formats), .effort = 1};
    const auto count = [&](const pf::MemoryNeed& need) { streamed += need.reason.empty() ? 1 : 0; };
    pf::run_file(pipeline, folder / "in", folder / "out",
                 {.load = {.on_memory_need = count},
                  .run = {.threads = between(random, 1, 5)},
                  .save = saving});
    ASSERT_TRUE(same_bytes(samples_of(pf::load(folder / "out")), samples_of(pipeline(image))))
        << pipeline.text();
  }
  EXPECT_GT(streamed, cases / 3);
}

TEST(Strips, ACropOfATurnedPictureIsThatOfTheUprightOne) {
  const TemporaryFolder folder;
  Random random(13);
  const auto pipeline = pf::Pipeline::parse("crop(21, 5, 30, 17)");
  for (char orientation = 1; orientation <= 8; ++orientation) {
    std::string file = encoded(noise(random, 90, 70, pf::rgb8), FileFormat::jpeg);
    using namespace std::string_literals;
    const std::string exif = "Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"s +
                             orientation + std::string(7, '\0');
    file.insert(2, "\xff\xe1\0"s + static_cast<char>(exif.size() + 2) + exif);
    write_text(folder / "in.jpg", file);
    const pf::Image upright = pf::load(folder / "in.jpg");
    ASSERT_EQ(upright.width(), orientation <= 4 ? 90 : 70);
    pf::run_file(pipeline, folder / "in.jpg", folder / "out.ppm");
    EXPECT_TRUE(same_bytes(samples_of(pf::load(folder / "out.ppm")), samples_of(pipeline(upright))))
        << int{orientation};
  }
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
