// The loader's JPEG decoder for the CPU gives libjpeg's pixels, and declines whatever is wrong.

#include "backends/jpeg_cases.hpp"
#include "codec/jpeg/cpu/decode.hpp"
#include "job/open_file.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"

namespace test {
namespace {

class CpuJpegDecoding : public BackendTest {
 protected:
  // Decodes a random rectangle, and returns whether the decoder took the file. If it did, libjpeg
  // must give the same pixels and warnings.
  bool takes(const std::string& file) {
    namespace io = pf::detail::io;
    std::string warnings;
    const pf::LoadOptions options{.max_pixels = 1 << 22,
                                  .on_warning = [&](const std::string& text) { warnings += text; }};
    pf::detail::Input input(pf::detail::bytes_of(std::string_view(file)));
    pf::detail::Rect region;
    pf::Image part;
    try {
      const std::unique_ptr<io::Reader> reader = io::open_file(input, {}, options).reader;
      region = {part_of(reader->header.width), part_of(reader->header.height)};
      part = pf::Image(region.columns.length(), region.rows.length(), pf::rgb8);
      if (!io::jpeg::decode_plain_region(*reader, region, part)) return false;
      reader->finish();
    } catch (const pf::Error&) {
      EXPECT_THROW(decoded(file, options), pf::Error);
      return false;
    }
    const std::string own_warnings = std::exchange(warnings, "");
    const pf::Image whole = store_as(pf::rgb8, decoded(file, options));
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

TEST_ON(CpuJpegDecoding, cpu_backends());

}  // namespace
}  // namespace test
