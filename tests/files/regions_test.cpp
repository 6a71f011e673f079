// A reader that is given a region yields the same pixels and losses as one that reads everything.

#include "files/regions.hpp"

#include <cstdio>  // jpeglib.h needs FILE.

#include <fmt/format.h>
#include <jpeglib.h>

#include "job/open_file.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"
#include "support/sample_files.hpp"

namespace test {

RegionRead read_region(const std::string& file, std::optional<Rect> wanted,
                       const ReaderSettings& settings) {
  pf::detail::Input input(pf::detail::bytes_of(file));
  pf::LoadOptions options;
  options.lenient = settings.is_lenient;
  options.srgb = settings.converts_to_srgb;
  const auto reader = pf::detail::io::open_file(input, {}, options).reader;
  if (settings.leaves_out_color && !reader->converts_colors()) reader->leave_out_color();
  if (settings.reduction > 1) reader->reduce(settings.reduction, settings.threads);
  RegionRead result;
  result.region = wanted ? reader->select_region(*wanted) : Rect::of(reader->header.size());
  result.need_bytes = reader->memory_need().size_bytes;
  pf::Image image(result.region.size().width, result.region.size().height, reader->header.format);
  pf::detail::io::for_each_strip(image, settings.strip_rows,
                                 [&](const pf::View& strip, int) { reader->read(strip); });
  reader->finish();
  result.pixels.assign(static_cast<const char*>(image.data()), image.size_bytes());
  for (const auto& loss : reader->source->losses) result.losses.push_back(loss.what);
  return result;
}

testing::AssertionResult regions_match(Random& random, const std::string& file,
                                       ReaderSettings settings, int count) {
  const RegionRead whole = read_region(file, std::nullopt, settings);
  const auto [width, height] = whole.region.size();
  const std::size_t pixel_bytes = whole.pixels.size() / width / height;
  // A quarter of the intervals reach each edge.
  const auto part_of = [&](int length) {
    const int begin = random() % 4 == 0 ? 0 : between(random, 0, length - 1);
    return pf::detail::Interval{begin,
                                random() % 4 == 0 ? length : between(random, begin + 1, length)};
  };
  for (int trial = 0; trial < count; ++trial) {
    const Rect wanted{part_of(width), part_of(height)};
    settings.strip_rows = one_of(random, std::array{1, 3, 16, 10'000});
    const RegionRead part = read_region(file, wanted, settings);
    const auto [columns, rows] = part.region;
    std::string expected;
    for (std::size_t y = rows.begin; std::cmp_less(y, rows.end); ++y)
      expected.append(whole.pixels, (y * width + columns.begin) * pixel_bytes,
                      columns.length() * pixel_bytes);
    const char* const wrong = rows != wanted.rows || hull(columns, wanted.columns) != columns
                                  ? "bounds"
                              : part.pixels != expected     ? "pixels"
                              : part.losses != whole.losses ? "losses"
                                                            : nullptr;
    if (wrong != nullptr) {
      return testing::AssertionFailure() << fmt::format(
                 "columns {} to {} of rows {} to {} have the wrong {}", wanted.columns.begin,
                 wanted.columns.end, wanted.rows.begin, wanted.rows.end, wrong);
    }
  }
  return testing::AssertionSuccess();
}

namespace {

// Tries each setting that changes how a file is decoded.
void expect_regions_match(Random& random, const std::string& file, int count) {
  EXPECT_TRUE(regions_match(random, file, {}, 2 * count));
  EXPECT_TRUE(regions_match(random, file, {.is_lenient = true}, count));
  EXPECT_TRUE(regions_match(random, file, {.converts_to_srgb = true}, count));
  if (!file.starts_with("\xff\xd8")) return;
  EXPECT_TRUE(regions_match(random, file, {.leaves_out_color = true}, count));
  for (const int reduction : {2, 4, 8})
    EXPECT_TRUE(regions_match(random, file, {.reduction = reduction}, count)) << reduction;
}

std::string random_bytes(Random& random, std::size_t count) {
  std::string bytes(count, 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

struct JpegKind {
  int across;  // The luma's sampling factors.
  int down;
  bool is_progressive = false;
  bool is_arithmetic = false;
  unsigned restart_interval = 0;
};

std::string noisy_jpeg(Random& random, int width, int height, const JpegKind& kind) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct state{};
  state.err = jpeg_std_error(&errors);
  jpeg_create_compress(&state);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&state, &bytes, &size);
  state.image_width = width;
  state.image_height = height;
  state.input_components = 3;
  state.in_color_space = JCS_RGB;
  jpeg_set_defaults(&state);
  state.comp_info[0].h_samp_factor = kind.across;
  state.comp_info[0].v_samp_factor = kind.down;
  state.arith_code = kind.is_arithmetic ? TRUE : FALSE;
  state.restart_interval = kind.restart_interval;
  if (kind.is_progressive) jpeg_simple_progression(&state);
  jpeg_start_compress(&state, TRUE);
  for (int y = 0; y < height; ++y) {
    std::string pixels = random_bytes(random, std::size_t{3} * width);
    auto* row = reinterpret_cast<JSAMPROW>(pixels.data());
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(bytes, std::free);
  return {bytes, bytes + size};
}

TEST(Regions, OfTheSampleFilesEqualAWholeRead) {
  Random random(21);
  for (const auto& [parser, file] : sample_files()) {
    SCOPED_TRACE(parser);
    expect_regions_match(random, file, 4);
  }
}

#ifdef CORPUS
TEST(Regions, OfTheCorpusEqualAWholeRead) {
  if (!std::filesystem::exists(CORPUS)) GTEST_SKIP() << "skipped: no corpus at " << CORPUS;
  int checked = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(CORPUS)) {
    if (!entry.is_regular_file() || entry.file_size() > 300'000) continue;
    const std::string file = read_text(entry.path());
    try {
      decoded(file);
    } catch (const pf::Error&) {
      continue;
    }
    SCOPED_TRACE(entry.path());
    Random random(file.size());
    expect_regions_match(random, file, 2);
    ++checked;
  }
  EXPECT_GT(checked, 100);
}
#endif

// The rows are long enough that uncompressed formats read a narrow region a row at a time.
TEST(Regions, OfWidePicturesEqualAWholeReadEvenBeforeATrailer) {
  Random random(22);
  for (const FileFormat format :
       {FileFormat::png, FileFormat::jpeg, FileFormat::tiff, FileFormat::bmp, FileFormat::tga,
        FileFormat::pbm, FileFormat::pam, FileFormat::pfm, FileFormat::npy}) {
    for (const pf::Format pixels : {pf::gray8, pf::rgb8, pf::rgba16}) {
      for (const int effort : {0, 1}) {
        const std::string file =
            encoded(noise(random, 4501, 40, pixels), format, {.effort = effort});
        EXPECT_TRUE(regions_match(random, file + "a trailer"))
            << to_string(format) << ' ' << to_string(pixels) << ' ' << effort;
      }
    }
  }
}

TEST(Regions, OfArraysInEachOrderEqualAWholeRead) {
  Random random(23);
  for (const char* const shape : {"20, 30, 3", "3, 20, 30", "60, 30"}) {
    for (const char* const type : {"|u1", ">u2", "|i1"}) {
      for (const bool is_fortran : {false, true}) {
        const std::string elements = random_bytes(random, type[2] == '1' ? 1800 : 3600);
        EXPECT_TRUE(regions_match(random, npy_file(type, shape, elements, is_fortran)))
            << shape << ' ' << type << ' ' << is_fortran;
      }
    }
  }
}

TEST(Regions, OfJpegsEqualAWholeReadAtEachSubsamplingAndReduction) {
  Random random(24);
  for (const auto& [across, down] :
       {std::pair{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}, {4, 2}, {2, 4}, {3, 1}, {3, 2}}) {
    for (int variant = 0; variant < 4; ++variant) {
      SCOPED_TRACE(fmt::format("{}x{}, variant {}", across, down, variant));
      std::string file =
          noisy_jpeg(random, between(random, 900, 1000), between(random, 70, 100),
                     {across, down, variant == 1, variant == 2, variant == 3 ? 5U : 0});
      expect_regions_match(random, file, 3);
      if (variant != 1) continue;
      // libjpeg smooths the blocks of a progressive file that has only its first scan.
      const std::size_t second_table = file.find("\xff\xc4", file.find("\xff\xda"));
      expect_regions_match(random, file.substr(0, second_table) + "\xff\xd9", 3);
    }
  }
}

TEST(Regions, OfAJpegThatTwoThreadsDecodeEqualThoseOfOneThread) {
  Random random(25);
  const std::string file = noisy_jpeg(random, 1100, 1000, {2, 2});
  const ReaderSettings shared{.reduction = 2, .threads = 2};
  EXPECT_TRUE(read_region(file, std::nullopt, shared).pixels ==
              read_region(file, std::nullopt, {.reduction = 2}).pixels);
  EXPECT_TRUE(regions_match(random, file, shared));
}

TEST(Regions, OfAJpegNoticeAllTheDamageThatAWholeReadDoes) {
  Random random(26);
  const auto verdict = [](const std::string& file, std::optional<Rect> region) {
    try {
      return testing::PrintToString(read_region(file, region).losses);
    } catch (const pf::Error& error) {
      return std::string(error.what());
    }
  };
  int noticed = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::string file = noisy_jpeg(random, 200, 100, {between(random, 1, 2), between(random, 1, 2)});
    const int place = between(random, 700, static_cast<int>(file.size()) - 3);
    file.erase(place, trial % 4 == 0 ? file.size() : between(random, 1, 40));
    const int top = between(random, 0, 98);
    const std::string whole = verdict(file, std::nullopt);
    EXPECT_EQ(verdict(file, Rect{{100, 110}, {top, between(random, top + 1, 100)}}), whole);
    noticed += whole == "{}" ? 0 : 1;
  }
  EXPECT_GT(noticed, 100);
}

TEST(Regions, OfDamagedFilesEqualAWholeLenientRead) {
  Random random(27);
  for (const FileFormat format : {FileFormat::png, FileFormat::jpeg, FileFormat::bmp,
                                  FileFormat::tga, FileFormat::ppm, FileFormat::npy}) {
    const std::string file = encoded(noise(random, 90, 80, pf::rgb8), format);
    EXPECT_TRUE(regions_match(random, file.substr(0, file.size() / 2), {.is_lenient = true}))
        << to_string(format);
  }
}

TEST(Regions, OfAPngVerifyTheChunksThatTheyUseAndNoticeACut) {
  Random random(28);
  constexpr int side = 1500;
  std::string rows = random_bytes(random, std::size_t{side + 1} * side);
  for (std::size_t y = 0; y < side; ++y) rows[y * (side + 1)] = 0;
  const std::string stream = zlib_stream(rows);
  const std::string start = png_file(side, side, 8, 0, "", "").substr(0, 33);
  const std::string first = png_chunk("IDAT" + stream.substr(0, stream.size() / 2));
  const std::string second = png_chunk("IDAT" + stream.substr(stream.size() / 2));
  const auto damaged = [](std::string chunk) {
    chunk[chunk.size() - 100] ^= 1;
    return chunk;
  };
  const auto corner_of = [&](const std::string& chunks) {
    return read_region(start + chunks, Rect{{0, 8}, {0, 1}}).pixels;
  };
  EXPECT_EQ(corner_of(first + damaged(second) + png_chunk("IEND")), rows.substr(1, 8));
  EXPECT_TRUE(refuses([&] { return corner_of(damaged(first) + second + png_chunk("IEND")); },
                      pf::ErrorCode::corrupt_file, {"checksum"}));
  for (const int kept : {0, 4, 1000}) {
    EXPECT_TRUE(refuses([&] { return corner_of(first + second.substr(0, kept)); },
                        pf::ErrorCode::corrupt_file, {"cut short"}));
  }
}

}  // namespace
}  // namespace test
