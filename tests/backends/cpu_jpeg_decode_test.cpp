// pixfuse's own JPEG decoder for the CPU gives libjpeg's pixels, and declines whatever is wrong.

#include "backends/jpeg_cases.hpp"
#include "codec/jpeg/cpu/decode.hpp"
#include "job/open_file.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"

namespace test {
namespace {

class CpuJpegDecoding : public BackendTest {
 protected:
  // Decodes a random rectangle, at a random size and on some threads, and returns whether the
  // decoder took the file. If it did, libjpeg must give the same pixels and warnings.
  bool takes(const std::string& file) {
    namespace io = pf::detail::io;
    std::string warnings;
    const pf::LoadOptions options{.max_pixels = 1 << 22,
                                  .on_warning = [&](const std::string& text) { warnings += text; }};
    pf::detail::Input input(pf::detail::bytes_of(std::string_view(file)));
    const auto shorten = [most = std::max(1 << between(random, 0, 5) >> 2, 1),
                          is_gray = between(random, 0, 3) == 0](io::Reader& reader) {
      if (is_gray) reader.leave_out_color();
      reader.reduce(most, 1);
    };
    pf::detail::Rect region;
    pf::Image part;
    try {
      const std::unique_ptr<io::Reader> reader = io::open_file(input, {}, options).reader;
      auto* const source = dynamic_cast<io::jpeg::ScanSource*>(reader.get());
      if (source == nullptr || !source->plain_scan()) return false;
      shorten(*reader);
      region = {part_of(reader->header.width), part_of(reader->header.height)};
      part = pf::Image(region.columns.length(), region.rows.length(), reader->header.format);
      if (!io::jpeg::decode_plain_scan(*source, *source->plain_scan(), channel_count(part.format()),
                                       region, part, between(random, 1, 5)))
        return false;
      reader->finish();
    } catch (const pf::Error&) {
      EXPECT_THROW(decoded(file, options), pf::Error);
      return false;
    }
    const std::string own_warnings = std::exchange(warnings, "");
    const std::unique_ptr<io::Reader> libjpeg = io::open_file(input, {}, options).reader;
    shorten(*libjpeg);
    const pf::Image whole(libjpeg->header.width, libjpeg->header.height, libjpeg->header.format);
    libjpeg->read(whole);
    libjpeg->finish();
    EXPECT_EQ(own_warnings, warnings);
    EXPECT_TRUE(same_bytes(samples_of(part), samples_of(pf::Image(whole.view().region(
                                                 region.columns.begin, region.rows.begin,
                                                 part.width(), part.height())))));
    return true;
  }

  Random random{static_cast<Random::result_type>(random_series())};

 private:
  pf::detail::Interval part_of(int count) {
    if (between(random, 0, 2) == 0) return {0, count};
    const int begin = between(random, 0, count - 1);
    return {begin, between(random, begin + 1, count)};
  }
};

TEST_P(CpuJpegDecoding, FilesOfEveryKindGiveLibjpegsPixels) {
  for (int i = 0; i < random_case_count(300, 0) && !HasFailure(); ++i) {
    const pf::Image picture = any_picture(random, 300);
    EXPECT_TRUE(takes(written_by_libjpeg(picture, any_recipe(random)))) << "file " << i;
  }
}

TEST_P(CpuJpegDecoding, DamageIsDeclinedUnlessLibjpegAgrees) {
  const int count = random_case_count(1000, 0);
  int taken = 0;
  for (int i = 0; i < count && !HasFailure(); ++i) {
    const pf::Image picture = any_picture(random, 60);
    const std::string intact = written_by_libjpeg(picture, any_recipe(random));
    taken += takes(damaged(random, intact)) ? 1 : 0;
  }
  EXPECT_GT(taken, 0);
  EXPECT_LT(taken, count / 2);
}

TEST_P(CpuJpegDecoding, ThreadsChangeNothingInALargeFile) {
  // The picture has flat, smooth and noisy parts, in which guessed walks fare differently.
  const pf::Image picture =
      pf::Pipeline::parse(
          "canvas(1210, 900) | map(r = (y > 300) * x / 1210, g = (y > 600) * noise(x, y), b = 0.5)")
          .generate();
  for (int i = 0; i < 4; ++i) {
    const std::string intact = written_by_libjpeg(store_as(pf::rgb8, picture), any_recipe(random));
    for (const std::string& file : {intact, damaged(random, intact)}) {
      const auto outcome = [&](int threads) {
        std::string text;
        try {
          const Bytes samples = samples_of(
              decoded(file, {.on_warning = [&](const std::string& warning) { text += warning; },
                             .threads = threads}));
          return text + std::string(samples.begin(), samples.end());
        } catch (const pf::Error& error) {
          return text + error.what();
        }
      };
      EXPECT_TRUE(outcome(1) == outcome(2 + 3 * i)) << "file " << i;
    }
  }
}

TEST_ON(CpuJpegDecoding, cpu_backends());

}  // namespace
}  // namespace test
