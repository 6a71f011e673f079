// Kinds of TIFF that libtiff writes for the test. tests/peers has those of other programs.

#include <set>

#include <tiffio.h>

#include "files/regions.hpp"
#include "support/backend.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"

namespace test {
namespace {

struct Storage {
  const char* mode;
  bool is_planar;
  bool is_tiled;
  int compression;
};

void write_blocks(TIFF* tiff, const pf::Image& image, const Storage& storage) {
  const int planes = storage.is_planar ? channel_count(image.format()) : 1;
  const int size = pixel_bytes(image.format()) / planes;
  const int width = storage.is_tiled ? 16 : image.width();
  for (int plane = 0; plane < planes; ++plane) {
    for (int top = 0; top < image.height(); top += 16) {
      for (int left = 0; left < image.width(); left += width) {
        const int rows = std::min(16, image.height() - top);
        Bytes block(16 * width * size);
        for (int i = 0; i < rows * width; ++i) {
          const int x = std::min(left + i % width, image.width() - 1);
          const int pixel = (top + i / width) * image.width() + x;
          std::memcpy(&block[i * size],
                      static_cast<const char*>(image.data()) + (pixel * planes + plane) * size,
                      size);
        }
        ASSERT_GT(storage.is_tiled ? TIFFWriteTile(tiff, block.data(), left, top, 0, plane)
                                   : TIFFWriteEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane),
                                                           block.data(), rows * width * size),
                  0);
      }
    }
  }
}

void write_tiff(const std::string& path, const pf::Image& image, const Storage& storage) {
  const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFOpen(path.c_str(), storage.mode),
                                                    TIFFClose);
  const pf::Format format = image.format();
  const std::vector<std::pair<int, int>> fields{
      {TIFFTAG_IMAGEWIDTH, image.width()},
      {TIFFTAG_IMAGELENGTH, image.height()},
      {TIFFTAG_SAMPLESPERPIXEL, channel_count(format)},
      {TIFFTAG_BITSPERSAMPLE, 8 * sample_bytes(format.sample)},
      {TIFFTAG_SAMPLEFORMAT,
       format.sample == pf::Sample::f32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT},
      {TIFFTAG_PHOTOMETRIC, has_color(format) ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK},
      {TIFFTAG_PLANARCONFIG, storage.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
      {TIFFTAG_COMPRESSION, storage.compression},
      {storage.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, 16}};
  for (const auto& [tag, value] : fields) TIFFSetField(tiff.get(), tag, value);
  if (storage.is_tiled) TIFFSetField(tiff.get(), TIFFTAG_TILEWIDTH, 16);
  write_blocks(tiff.get(), image, storage);
}

TEST(Tiff, EachStorageGivesTheSamePixels) {
  const TemporaryFolder folder;
  Random random(8);
  for (const pf::Format format : {pf::gray8, pf::rgb8, pf::rgba16, pf::rgb32f}) {
    const pf::Image image = noise(random, 37, 35, format);
    for (const char* const mode : {"wl", "wb", "wl8", "wb8"}) {
      for (const int compression :
           {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS}) {
        for (int variant = 0; variant < 4; ++variant) {
          write_tiff(folder / "in.tif", image, {mode, variant % 2 == 1, variant >= 2, compression});
          ASSERT_TRUE(same_bytes(samples_of(pf::load(folder / "in.tif")), samples_of(image)))
              << to_string(format) << ' ' << mode << ' ' << compression << ' ' << variant;
          ASSERT_TRUE(regions_match(random, read_text(folder / "in.tif")))
              << to_string(format) << ' ' << mode << ' ' << compression << ' ' << variant;
        }
      }
    }
  }
}

// Overwrites each strip or tile of a file from `write_tiff` that doesn't touch `kept`.
void damage_blocks_outside(const std::string& path, const Rect& kept) {
  std::string file = read_text(path);
  {
    const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFOpen(path.c_str(), "r"), TIFFClose);
    const bool is_tiled = TIFFIsTiled(tiff.get()) != 0;
    std::set<std::uint32_t> touched;
    for (int y = kept.rows.begin; y < kept.rows.end; ++y) {
      for (int x = kept.columns.begin; x < kept.columns.end; ++x)
        touched.insert(is_tiled ? TIFFComputeTile(tiff.get(), x, y, 0, 0)
                                : TIFFComputeStrip(tiff.get(), y, 0));
    }
    const std::uint32_t count = (is_tiled ? TIFFNumberOfTiles : TIFFNumberOfStrips)(tiff.get());
    for (std::uint32_t block = 0; block < count; ++block) {
      if (!touched.contains(block))
        std::fill_n(&file[TIFFGetStrileOffset(tiff.get(), block)],
                    TIFFGetStrileByteCount(tiff.get(), block), '\xff');
    }
  }
  write_text(path, file);
}

TEST(Tiff, ARegionDecodesOnlyTheStripsOrTilesThatItTouches) {
  const TemporaryFolder folder;
  const std::string path = folder / "in.tif";
  Random random(11);
  const pf::Image image = noise(random, 90, 70, pf::rgb8);
  for (int trial = 0; trial < 40; ++trial) {
    const int left = between(random, 0, 69);
    const int top = between(random, 0, 49);
    const Rect wanted{{left, left + between(random, 1, 20)}, {top, top + between(random, 1, 20)}};
    write_tiff(path, image, {"wl", false, trial % 2 == 0, COMPRESSION_ADOBE_DEFLATE});
    const std::string intact = read_text(path);
    damage_blocks_outside(path, wanted);
    EXPECT_TRUE(refuses([&] { return pf::load(path); }, pf::ErrorCode::corrupt_file, {"damaged"}));
    EXPECT_EQ(read_region(read_text(path), wanted).pixels, read_region(intact, wanted).pixels);
  }
}

TEST(Tiff, SeveralThreadsDecodeALargePicturesTiles) {
  const TemporaryFolder folder;
  const std::string path = folder / "in.tif";
  Random random(12);
  const pf::Image image = noise(random, 2101, 1001, pf::rgb16);  // Enough for three threads.
  for (const bool is_planar : {false, true}) {
    write_tiff(path, image, {"w", is_planar, true, COMPRESSION_LZW});
    for (const int threads : {1, 3})
      EXPECT_EQ(samples_of(pf::load(path, {.threads = threads})), samples_of(image));
    // Only the last thread meets the damage.
    damage_blocks_outside(path, {{0, 2000}, {0, 1001}});
    EXPECT_TRUE(refuses([&] { return pf::load(path, {.threads = 3}); }, pf::ErrorCode::corrupt_file,
                        {"damaged"}));
  }
}

std::string one_row(unsigned width, unsigned bits, unsigned photometric, unsigned channels,
                    const std::string& data,
                    const std::vector<std::pair<int, std::uint32_t>>& later_fields = {}) {
  std::vector<std::pair<int, std::uint32_t>> fields{{256, width},       {257, 1}, {258, bits},
                                                    {262, photometric}, {273, 8}, {277, channels},
                                                    {279, data.size()}};
  fields.insert(fields.end(), later_fields.begin(), later_fields.end());
  return tiff_file(fields, data);
}

TEST(Tiff, SamplesMeanWhatTheFieldsSay) {
  EXPECT_EQ(samples_of(decoded(one_row(3, 2, PHOTOMETRIC_MINISWHITE, 1, "\x1c"))),
            (Bytes{255, 170, 0}));
  EXPECT_EQ(
      samples_of<std::uint16_t>(decoded(one_row(2, 12, PHOTOMETRIC_MINISBLACK, 1, "\xff\xf0\x01"))),
      (std::vector<std::uint16_t>{65535, 16}));
  EXPECT_EQ(samples_of(decoded(one_row(1, 8, PHOTOMETRIC_SEPARATED, 4, "\x64\x32\0\x7f"s))),
            (Bytes{78, 103, 128}));
  EXPECT_EQ(samples_of<float>(decoded(one_row(1, 16, PHOTOMETRIC_MINISBLACK, 1, "\0\xc1"s,
                                              {{339, SAMPLEFORMAT_IEEEFP}}))),
            std::vector<float>{-2.5});
  const auto with_extra = [](unsigned kind) {
    return one_row(1, 8, PHOTOMETRIC_MINISBLACK, 2, "\x0a\x33", {{338, kind}});
  };
  EXPECT_EQ(samples_of(decoded(with_extra(EXTRASAMPLE_ASSOCALPHA))), (Bytes{50, 51}));
  EXPECT_EQ(samples_of(decoded(with_extra(EXTRASAMPLE_UNASSALPHA))), (Bytes{10, 51}));
  const pf::Image bands = decoded(with_extra(EXTRASAMPLE_UNSPECIFIED));
  EXPECT_EQ(bands.format(), as_data(pf::graya8));
  EXPECT_EQ(samples_of(bands), (Bytes{10, 51}));
}

TEST(Tiff, AHugeTileInASmallFileIsRefusedEvenByLenientReading) {
  // In a 32-bit process, libtiff refuses a tile of 2 GiB itself, before pixfuse can judge it.
  constexpr std::uint32_t rows = sizeof(void*) == 8 ? 1U << 30 : 1U << 29;
  const std::string file = tiff_file(
      {{256, 3}, {257, 2}, {258, 1}, {262, 0}, {322, 16}, {323, rows}, {324, 8}, {325, 4}}, "abcd");
  EXPECT_TRUE(refuses([&] { return decoded(file, {.lenient = true}); }, pf::ErrorCode::corrupt_file,
                      {"can't hold"}));
}

TEST(Tiff, WideIntegersKeepTheirValuesIfANarrowerTypeHoldsThem) {
  const auto with = [](std::uint32_t value, unsigned kind) {
    return decoded(one_row(2, 32, 1, 1, little(0, 4) + little(value, 4), {{339, kind}}));
  };
  EXPECT_EQ(samples_of(with(200, SAMPLEFORMAT_INT)), (Bytes{0, 200}));
  EXPECT_EQ(samples_of<std::uint16_t>(with(60000, SAMPLEFORMAT_UINT)),
            (std::vector<std::uint16_t>{0, 60000}));
  EXPECT_EQ(samples_of<std::int16_t>(with(-5, SAMPLEFORMAT_INT)),
            (std::vector<std::int16_t>{0, -5}));
  EXPECT_EQ(samples_of<float>(with(UINT32_MAX, SAMPLEFORMAT_UINT)), (std::vector<float>{0, 1}));
}

TEST(Tiff, LabBecomesSrgbAtItsOwnDepth) {
  // sRGB's blue is (29.57, 68.29, -112.03) under D50, and L* = 50 is 0.4663 of its full scale.
  const auto lab = [](unsigned bits, const std::string& pixel) {
    return decoded(one_row(1, bits, PHOTOMETRIC_CIELAB, 3, pixel));
  };
  const Bytes blue = samples_of(lab(8, little(75, 1) + little(68, 1) + little(-112, 1) + " "));
  EXPECT_TRUE(blue[0] < 6 && blue[1] < 6 && blue[2] > 252) << testing::PrintToString(blue);
  for (const int sample : samples_of<std::uint16_t>(lab(16, little(32768, 6))))
    EXPECT_NEAR(sample, 0.4663 * 65535, 30);
}

TEST(Tiff, OneHugeStripIsReadALineAtATime) {
  std::string data(std::size_t{5000} * 4000, 'a');
  data.back() = 'z';
  for (const unsigned compression : {COMPRESSION_ADOBE_DEFLATE, COMPRESSION_NONE}) {
    const std::string stored = compression == COMPRESSION_NONE ? data : zlib_stream(data);
    const std::string file = tiff_file({{256, 5000},
                                        {257, 4000},
                                        {258, 8},
                                        {259, compression},
                                        {262, 1},
                                        {273, 8},
                                        {279, stored.size()}},
                                       stored);
    const Bytes pixels = samples_of(decoded(file));
    EXPECT_TRUE(std::equal(pixels.begin(), pixels.end(), data.begin(), data.end()));
    const RegionRead corner = read_region(file, Rect{{4992, 5000}, {3998, 4000}});
    EXPECT_EQ(corner.pixels, "aaaaaaaaaaaaaaaz");
    EXPECT_LT(corner.need_bytes, 100'000);
  }
}

TEST(Tiff, ARawFilesPreviewIsNotTakenForItsPicture) {
  EXPECT_TRUE(refuses(
      [] {
        return decoded(one_row(1, 8, 1, 1, "ab", {{TIFFTAG_DNGVERSION, 1}}));
      },
      pf::ErrorCode::unsupported_format, {"raw"}));
}

}  // namespace
}  // namespace test
