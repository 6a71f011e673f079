// The GPU's JPEG decoder gives libjpeg's pixels, and leaves to the CPU whatever is wrong.

#include <deque>

#include "backends/jpeg_cases.hpp"
#include "codec/jpeg/gpu/codec.hpp"
#include "job/open_file.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"
#include "support/gpu.hpp"

namespace test {
namespace {

namespace io = pf::detail::io;

// A file that is open for decoding in some way.
struct OpenJpeg {
  OpenJpeg(const std::string& file, int reduction, bool is_luma)
      : input(pf::detail::bytes_of(std::string_view(file))),
        reader(io::open_file(input, {}, options).reader) {
    if (is_luma) reader->leave_out_color();
    reader->reduce(reduction, 1);
  }

  pf::detail::Input input;
  pf::LoadOptions options;
  std::unique_ptr<io::Reader> reader;
};

class GpuJpegDecoding : public GpuJpegTest {
 protected:
  // Gives the files to the codec as one batch, and expects it to decode each as libjpeg does. If
  // `varies`, each has a reduction, a choice of channels and a region of its own.
  void expect_decoded(const std::vector<std::string>& files, bool varies) {
    std::deque<OpenJpeg> opened;
    std::deque<pf::Image> expected;
    std::deque<pf::Image> targets;
    std::vector<io::DecodeItem> items;
    for (const std::string& file : files) {
      const int reduction = varies ? one_of(random, std::array{1, 1, 2, 4, 8}) : 1;
      const bool is_luma = varies && between(random, 0, 5) == 0;
      pf::Image whole = io::read_image(*OpenJpeg(file, reduction, is_luma).reader);
      const auto part_of = [&](int count) {
        if (!varies || between(random, 0, 1) == 0) return pf::detail::Interval{0, count};
        const int begin = between(random, 0, count - 1);
        return pf::detail::Interval{begin, between(random, begin + 1, count)};
      };
      const pf::detail::Rect region{part_of(whole.width()), part_of(whole.height())};
      const auto [width, height] = region.size();
      expected.emplace_back(
          whole.view().region(region.columns.begin, region.rows.begin, width, height));
      items.push_back({opened.emplace_back(file, reduction, is_luma).reader.get(), region,
                       targets.emplace_back(width, height, whole.format(), pf::cuda())});
    }
    io::jpeg::codec_on(pf::detail::cuda::Gpu::get(0)).decode(items, nullptr, 2);
    for (std::size_t i = 0; i < files.size(); ++i) {
      ASSERT_TRUE(items[i].result.is_done_or_throw()) << "file " << i << " was declined";
      ASSERT_TRUE(same_bytes(pixels_of(targets[i]), samples_of(expected[i]))) << "file " << i;
    }
  }

  static Bytes pixels_of(const pf::Image& on_gpu) {
    Bytes bytes(on_gpu.size_bytes());
    const pf::detail::cuda::ContextScope scope(pf::detail::cuda::Gpu::get(0).context());
    const pf::detail::cuda::Driver& cu = pf::detail::cuda::driver();
    cu.check(cu.cuMemcpyAsync(bytes.data(), on_gpu.data(), bytes.size(), nullptr), "copy");
    cu.check(cu.cuStreamSynchronize(nullptr), "copy");
    return bytes;
  }

  // All that a caller can learn from decoding a file.
  static std::string verdict_on(const std::string& file, pf::LoadOptions options, Bytes& pixels) {
    std::string verdict;
    options.max_pixels = 1 << 26;
    options.on_warning = [&](const std::string& warning) { verdict += warning + "\n"; };
    try {
      const pf::Image image = decoded(file, options);
      EXPECT_EQ(image.device(), options.device);
      pixels = options.device == pf::cpu() ? samples_of(image) : pixels_of(image);
      return verdict +
             fmt::format("{}x{} {}", image.width(), image.height(), to_string(image.format()));
    } catch (const pf::Error& error) {
      return verdict + fmt::format("error {}: {}", static_cast<int>(error.code()), error.what());
    }
  }
};

TEST_P(GpuJpegDecoding, FilesOfEveryKindGiveLibjpegsPixels) {
  constexpr int batch_size = 100;
  for (int left = file_count(); left > 0 && !HasFailure(); left -= batch_size) {
    std::vector<std::string> files(std::min(left, batch_size));
    for (std::string& file : files) {
      const pf::Image picture = any_picture(random, longest_side());
      file = written_by_libjpeg(picture, any_recipe(random));
    }
    expect_decoded(files, true);
  }
}

TEST_P(GpuJpegDecoding, PicturesWhoseGuessesNeverAgreeAreExactToo) {
  const int side = gpu_is_fake() ? 1 : 4;
  std::vector<std::string> files;
  for (const bool optimizes : {false, true}) {
    const auto add = [&](Content content, int width, int height, int quality) {
      files.push_back(
          written_by_libjpeg(picture_of(random, content, side * width, side * height, false),
                             {.quality = quality, .optimizes = optimizes}));
    };
    add(Content::flat, 1000, 1100, 90);
    add(Content::page, 700, 1300, 75);
    add(Content::noise, 300, 200, 100);
    add(Content::photograph, 600, 400, 95);
  }
  expect_decoded(files, false);
}

TEST_P(GpuJpegDecoding, DamagedFilesGetTheCpusVerdict) {
  int errors = 0;
  for (int i = 0; i < 2 * file_count() && !HasFailure(); ++i) {
    const pf::Image picture = any_picture(random, longest_side() / 2);
    const std::string intact = written_by_libjpeg(picture, any_recipe(random));
    const std::string file = damaged(random, intact);
    const bool lenient = i % 4 == 0;
    Bytes expected;
    Bytes pixels;
    const std::string verdict = verdict_on(file, {.lenient = lenient}, expected);
    EXPECT_EQ(verdict_on(file, {.lenient = lenient, .device = pf::cuda()}, pixels), verdict) << i;
    EXPECT_TRUE(same_bytes(pixels, expected)) << i;
    errors += verdict.starts_with("error") ? 1 : 0;
  }
  EXPECT_GT(errors, 0);
  EXPECT_LT(errors, 2 * file_count());
}

TEST_P(GpuJpegDecoding, DamageSpoilsNoOtherFileOfItsBatch) {
  const std::string intact = written_by_libjpeg(
      picture_of(random, Content::photograph, 90, 70, false), {.restart_interval = 7});
  std::vector<std::string> files;
  for (int i = 0; i < 40; ++i) {
    // The header stays whole, so that a lenient reader gives a picture.
    const std::size_t header = intact.find("\xff\xda") + 20;
    std::string file = intact;
    for (int k = 0; k < i % 2 * 3; ++k)
      file[between(random, header, file.size() - 3)] = static_cast<char>(between(random, 0, 254));
    files.push_back(file);
  }
  files.push_back(encoded(decoded(intact), FileFormat::jpeg, {.effort = 9}));
  files.push_back(encoded(decoded(intact), FileFormat::png));
  std::vector<std::span<const std::byte>> list;
  list.reserve(files.size());
  for (const std::string& file : files) list.push_back(std::as_bytes(std::span(file)));
  std::vector<std::string> warnings;
  const auto decode_on = [&](pf::Device device) {
    return pf::decode(list,
                      {.on_warning = [&](const std::string& text) { warnings.push_back(text); },
                       .lenient = true,
                       .device = device});
  };
  const std::vector<pf::Image> expected = decode_on(pf::cpu());
  const std::vector<std::string> expected_warnings = std::exchange(warnings, {});
  const std::vector<pf::Image> images = decode_on(pf::cuda());
  ASSERT_FALSE(warnings.empty());
  EXPECT_EQ(warnings, expected_warnings);
  for (std::size_t i = 0; i < files.size(); ++i)
    EXPECT_TRUE(same_bytes(pixels_of(images.at(i)), samples_of(expected.at(i)))) << i;

  list[3] = list[2].first(list[2].size() / 2);
  list[1] = list[2];
  EXPECT_TRUE(refuses([&] { return pf::decode(list, {.device = pf::cuda()}); },
                      pf::ErrorCode::corrupt_file, {"file 3: "}));
}

TEST_P(GpuJpegDecoding, CoefficientsThatOverflowAreLeftToTheCpu) {
  std::string file =
      written_by_libjpeg(picture_of(random, Content::noise, 40, 24, true), {.quality = 100});
  // Each of the table's steps was 1.
  std::fill_n(&file[file.find("\xff\xdb") + 5], 64, '\xf0');
  const OpenJpeg opened(file, 1, false);
  pf::Image target(40, 24, pf::gray8, pf::cuda());
  io::DecodeItem item{opened.reader.get(), pf::detail::Rect::of({40, 24}), target};
  io::jpeg::codec_on(pf::detail::cuda::Gpu::get(0)).decode({&item, 1}, nullptr, 1);
  EXPECT_FALSE(item.result.is_done_or_throw());
  EXPECT_EQ(pixels_of(decoded(file, {.device = pf::cuda()})), samples_of(decoded(file)));
}

TEST_P(GpuJpegDecoding, PicturesAreTurnedUprightAndKeepTheirMetadata) {
  const std::string plain =
      written_by_libjpeg(picture_of(random, Content::photograph, 141, 45, false), {});
  for (int orientation = 1; orientation <= 8; ++orientation) {
    // The file also lacks its end marker, as those of some webcams do.
    const std::string file = plain.substr(0, 2) +
                             jpeg_segment(0xe1, "Exif\0\0"s + camera_exif(orientation, true)) +
                             plain.substr(2, plain.size() - 4);
    pf::Image image;
    const auto launched =
        kernels_launched_by([&] { image = decoded(file, {.device = pf::cuda()}); });
    EXPECT_TRUE(launched.contains("convert_colors"));
    EXPECT_TRUE(same_bytes(pixels_of(image), samples_of(decoded(file)))) << orientation;
    EXPECT_EQ(image.metadata().exif, decoded(file).metadata().exif);
  }
}

TEST_P(GpuJpegDecoding, TheCorpusGivesTheCpusVerdicts) {
  const char* const folder = std::getenv("PIXFUSE_TEST_JPEGS");
  if (folder == nullptr) GTEST_SKIP() << "skipped: set PIXFUSE_TEST_JPEGS to a folder of JPEGs";
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string file = entry.is_regular_file() ? read_text(entry.path()) : "";
    if (!file.starts_with("\xff\xd8")) continue;
    Bytes expected;
    Bytes pixels;
    EXPECT_EQ(verdict_on(file, {.device = pf::cuda()}, pixels), verdict_on(file, {}, expected))
        << entry;
    EXPECT_TRUE(same_bytes(pixels, expected)) << entry;
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST_ON(GpuJpegDecoding, std::vector{tuned_backends().back()});

}  // namespace
}  // namespace test
