// The PNG layer against libpng, with each SIMD target.

#include <hwy/targets.h>

#include <png.h>
#include <zlib.h>
#include <algorithm>

#include "codec/png/runs.hpp"
#include "support/backend.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"

namespace test {
namespace {

// With no jump buffer set, libpng aborts the test on an error.
Bytes libpng_pixels(std::string_view file) {
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr,
                             [](png_structp, png_const_charp text) { ADD_FAILURE() << text; });
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &file, [](png_structp from, png_bytep to, std::size_t size) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(from));
    std::memcpy(to, rest.data(), size);
    rest = rest.substr(size);
  });
  png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_SWAP_ENDIAN, nullptr);
  Bytes pixels;
  for (const png_byte* const row :
       std::span(png_get_rows(png, info), png_get_image_height(png, info)))
    pixels.insert(pixels.end(), row, row + png_get_rowbytes(png, info));
  png_destroy_read_struct(&png, &info, nullptr);
  return pixels;
}

// Makes a PNG with libpng. Its samples have few values, so that Paeth's predictor meets ties and
// the transparent colour occurs.
std::string libpng_file(Random& random, int type, int depth, int filters, bool is_interlaced,
                        bool has_key) {
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_set_write_fn(
      png, &file,
      [](png_structp to, png_bytep from, std::size_t size) {
        static_cast<std::string*>(png_get_io_ptr(to))->append(from, from + size);
      },
      [](png_structp) {});
  png_set_compression_buffer_size(png, between(random, 6, 300));
  png_set_filter(png, 0, filters);
  const int height = between(random, 1, 12);
  png_set_IHDR(png, info, between(random, 1, 70), height, depth, type, is_interlaced ? 1 : 0, 0, 0);
  const Bytes palette = samples_of(noise(random, 256, 1, pf::rgb8));
  const bool is_indexed = type == PNG_COLOR_TYPE_PALETTE;
  if (is_indexed)
    png_set_PLTE(png, info, reinterpret_cast<const png_color*>(palette.data()), 1 << depth);
  png_color_16 black{};
  if (has_key && (type & PNG_COLOR_MASK_ALPHA) == 0)
    png_set_tRNS(png, info, palette.data(), is_indexed ? between(random, 1, 1 << depth) : 1,
                 &black);
  std::vector<Bytes> rows(height, Bytes(png_get_rowbytes(png, info)));
  std::vector<png_bytep> pointers;
  for (Bytes& row : rows) {
    const int most = one_of(random, std::array{0, 1, 6, 255, 255});
    for (std::uint8_t& byte : row) byte = between(random, 0, most);
    pointers.push_back(row.data());
  }
  png_set_rows(png, info, pointers.data());
  png_write_png(png, info, 0, nullptr);
  png_destroy_write_struct(&png, &info);
  return file;
}

// Stripes of noise, slopes and flat rows, so that each filter is the best somewhere.
pf::Image varied_picture(int width, int height, pf::Format format) {
  Random random(width);
  pf::Image image = noise(random, width, height, format);
  auto* byte = static_cast<std::uint8_t*>(image.data());
  for (int y = 0; y < height; ++y) {
    for (int i = 0; i < image.stride_bytes(); ++i, ++byte) {
      const int x = i / pixel_bytes(format);
      *byte = std::array{int{*byte}, 7, x * x, y * y + x, x * y / 8, x + y + *byte % 4}[y / 3 % 6];
    }
  }
  return image;
}

class Png : public testing::TestWithParam<std::int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};
INSTANTIATE_TEST_SUITE_P(On, Png, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) {
                           return std::string(hwy::TargetName(target.param));
                         });

TEST_P(Png, ReadsEachKindAsLibpngDoes) {
  const std::vector<std::pair<int, std::vector<int>>> depths{
      {0, {1, 2, 4, 8, 16}}, {2, {8, 16}}, {3, {1, 2, 4, 8}}, {4, {8, 16}}, {6, {8, 16}}};
  Random random(5);
  for (const auto& [type, choices] : depths) {
    for (const int depth : choices) {
      for (const int filters : {PNG_FILTER_NONE, PNG_FILTER_SUB, PNG_FILTER_UP, PNG_FILTER_AVG,
                                PNG_FILTER_PAETH, PNG_ALL_FILTERS}) {
        for (int variant = 0; variant < 8; ++variant) {
          const std::string file =
              libpng_file(random, type, depth, filters, variant % 2 == 1, variant >= 4);
          ASSERT_TRUE(same_bytes(samples_of(decoded(file)), libpng_pixels(file)))
              << type << ' ' << depth << ' ' << filters << ' ' << variant;
        }
      }
    }
  }
}

TEST_P(Png, WritesWhatLibpngReadsBack) {
  for (const pf::Format format :
       {pf::gray8, pf::graya8, pf::rgb8, pf::rgba8, pf::gray16, pf::rgb16, pf::rgba16}) {
    for (int effort = 0; effort <= 9; ++effort) {
      const pf::Image image = varied_picture(1 + 9 * effort, 20, format);
      EXPECT_TRUE(same_bytes(libpng_pixels(encoded(image, FileFormat::png, {.effort = effort})),
                             samples_of(image)))
          << effort;
    }
  }
}

TEST(PngPieces, JoinIntoTheSameFileForAnyNumberOfThreads) {
  for (const int effort : {0, 1, 2, 3, 5, 9}) {
    const pf::Image image =
        effort == 9 ? pf::Image(1500, 1000, pf::rgb8) : varied_picture(601, 900, pf::rgb8);
    const std::string file = encoded(image, FileFormat::png, {.effort = effort, .threads = 1});
    EXPECT_TRUE(same_bytes(libpng_pixels(file), samples_of(image))) << effort;
    EXPECT_TRUE(same_bytes(samples_of(decoded(file)), samples_of(image))) << effort;
    for (const int threads : {2, 7})
      EXPECT_TRUE(encoded(image, FileFormat::png, {.effort = effort, .threads = threads}) == file);
  }
}

TEST(PngRuns, OfEveryLengthAndCodesThatWouldBeTooLongAreValid) {
  const auto check = [](const Bytes& filtered) {
    const pf::detail::Blob block = pf::detail::io::png::deflate_runs(filtered);
    z_stream stream{};
    Bytes inflated(filtered.size() + 1);
    ASSERT_EQ(inflateInit2(&stream, -MAX_WBITS), Z_OK);
    stream.next_in = const_cast<Bytef*>(reinterpret_cast<const Bytef*>(block.data()));
    stream.avail_in = block.size();
    stream.next_out = inflated.data();
    stream.avail_out = inflated.size();
    EXPECT_EQ(inflate(&stream, Z_SYNC_FLUSH), Z_OK);
    inflated.resize(stream.total_out);
    inflateEnd(&stream);
    EXPECT_TRUE(same_bytes(inflated, filtered));
  };
  for (int length = 1; length < 600; ++length) check(Bytes(length, length % 3));
  // Fibonacci's counts give the deepest tree: 21 levels.
  Bytes skewed;
  for (int value = 0, count = 1, next = 2; value < 21; ++value) {
    skewed.insert(skewed.end(), count, value);
    count = std::exchange(next, next + count);
  }
  Random random(6);
  std::ranges::shuffle(skewed, random);
  check(skewed);
}

TEST(PngChunks, AOneEntryTransparencyLeavesTheOtherColoursOpaque) {
  const std::string file =
      png_file(2, 1, 1, 3, png_chunk("PLTE\1\2\3\4\5\6") + png_chunk("tRNS\0"s), "\0\x40"s);
  EXPECT_EQ(samples_of(decoded(file)), (Bytes{1, 2, 3, 0, 4, 5, 6, 255}));
}

TEST(PngChunks, DamageIsAnErrorUnlessOnlyMetadataHasIt) {
  const auto is_refused = [](const std::string& file, std::string_view cause) {
    return refuses([&] { return decoded(file); }, pf::ErrorCode::corrupt_file, {cause});
  };
  const auto spoiled = [](std::string chunk) {
    return chunk.replace(chunk.size() - 1, 1, 1, static_cast<char>(~chunk.back()));
  };
  const auto with = [](const std::string& chunks, const std::string& lines = "\0ab"s) {
    return png_file(2, 1, 8, 0, chunks, lines);
  };
  const auto with_data = [&](const std::string& chunk) {
    return with("").substr(0, 33) + chunk + png_chunk("IEND");
  };
  EXPECT_TRUE(is_refused(with(spoiled(png_chunk("tRNS\0\2"s))), "tRNS"));
  EXPECT_TRUE(is_refused(with(png_chunk("ABCD")), "ABCD"));
  EXPECT_TRUE(is_refused(with("", "\5ab"), "filter 5"));
  EXPECT_TRUE(is_refused(with("", "\0a"s), "ends too soon"));
  EXPECT_TRUE(is_refused(with_data(spoiled(png_chunk("IDAT" + zlib_stream("\0ab"s)))), "checksum"));
  EXPECT_TRUE(is_refused(with_data(png_chunk("IDAT" + spoiled(zlib_stream("\0ab"s)))), "checksum"));
  EXPECT_TRUE(contains(warnings_of(with(spoiled(png_chunk("tEXta\0b"s)))), {"tEXt"}));
  EXPECT_EQ(samples_of(decoded(with(png_chunk("abCD"), "\0absurplus"s))), (Bytes{'a', 'b'}));
}

}  // namespace
}  // namespace test
