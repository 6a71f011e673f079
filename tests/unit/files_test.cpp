#include <sys/resource.h>

#include <csignal>

#include <zlib.h>

#include "support/backend.hpp"
#include "support/expect.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using pf::FileFormat;

pf::Image decoded(const std::string& file, const pf::LoadOptions& options = {}) {
  return pf::decode(std::as_bytes(std::span(file)), options);
}

std::string encoded(const pf::View& image, FileFormat format, const pf::SaveOptions& options = {}) {
  const std::vector<std::byte> bytes = pf::encode(image, format, options);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

TEST(Files, LosslessFormatsGiveBackWhatTheyCanHold) {
  const std::vector<std::pair<FileFormat, std::vector<pf::Format>>> cases{
      {FileFormat::png,
       {pf::gray8, pf::graya8, pf::rgb8, pf::rgba8, pf::gray16, pf::graya16, pf::rgb16,
        pf::rgba16}},
      {FileFormat::pam, {pf::gray8, pf::graya16, pf::rgb16, pf::rgba8}},
      {FileFormat::pgm, {pf::gray8, pf::gray16}},
      {FileFormat::ppm, {pf::rgb8, pf::rgb16}},
      {FileFormat::tga, {pf::gray8, pf::rgb8, pf::rgba8}}};
  Random random(13);
  for (const auto& [file_format, formats] : cases) {
    for (const pf::Format format : formats) {
      const pf::Image image = noise(random, 13, 7, format);
      FileFormat detected{};
      const std::string file =
          encoded(image, file_format,
                  {.on_warning = [](const std::string& text) { ADD_FAILURE() << text; }});
      const pf::Image back = decoded(file, {.detected_format = &detected});
      EXPECT_EQ(detected, file_format);
      EXPECT_EQ(back.format(), format);
      EXPECT_TRUE(same_bytes(samples_of(back), samples_of(image)))
          << to_string(file_format) << ' ' << to_string(format);
    }
  }
}

TEST(Files, TheSimpleFormatsHaveTheBytesThatTheirSpecificationsGive) {
  const pf::Image red = image_of(1, 1, pf::bgr8, Bytes{3, 2, 1});
  EXPECT_EQ(encoded(red, FileFormat::pnm), "P6\n1 1\n255\n\1\2\3");
  EXPECT_EQ(encoded(red, FileFormat::tga), "\0\0\2\0\0\0\0\0\0\0\0\0\1\0\1\0\x18\x20\3\2\1"s);
  EXPECT_EQ(
      encoded(image_of(1, 1, pf::gray16, std::vector<std::uint16_t>{0x0102}), FileFormat::pgm),
      "P5\n1 1\n65535\n\1\2");
}

TEST(Files, PnmIsReadAsPeopleTypeIt) {
  EXPECT_EQ(samples_of(decoded("P2 # note\r\n2 1\r\n# more\r\n10\r\n1 10")), (Bytes{26, 255}));
  EXPECT_EQ(samples_of(decoded("P1\n3 1\n010")), (Bytes{255, 0, 255}));
  EXPECT_EQ(samples_of(decoded("P5\r\n2 1\r\n255\r\nAB\r\n")), (Bytes{'A', 'B'}));
  EXPECT_EQ(samples_of(decoded("P5 2 1 255\n\n ")), (Bytes{'\n', ' '}));
  EXPECT_EQ(samples_of(decoded("P4 9 1\n\x80\x80")),
            (Bytes{0, 255, 255, 255, 255, 255, 255, 255, 0}));
}

TEST(Files, WhatAFormatCannotHoldIsAdaptedWithOneWarning) {
  std::vector<std::string> warnings;
  const pf::SaveOptions options{
      .on_warning = [&](const std::string& text) { warnings.push_back(text); }};
  const pf::Image image = image_of(2, 1, pf::rgba8, Bytes{255, 0, 100, 51, 9, 9, 9, 0});
  EXPECT_EQ(samples_of(decoded(encoded(image, FileFormat::ppm, options))),
            (Bytes{255, 204, 224, 255, 255, 255}));
  const pf::Image photo = decoded(
      encoded(flat_image<std::uint16_t>(8, 8, pf::graya16, 65535), FileFormat::jpeg, options));
  EXPECT_EQ(samples_of(photo), Bytes(64, 255));
  ASSERT_EQ(warnings.size(), 2);
  EXPECT_TRUE(contains(warnings[0], {"rgba8", "flattened on white"}));
  EXPECT_TRUE(contains(warnings[1], {"flattened on white", "8 bits"}));
}

TEST(Files, AJpegsOrientationIsAppliedAtAnyShape) {
  const std::string turn =
      "\xff\xe1\0\x22"s + "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0"s;
  for (const auto& [width, height] : {std::pair{16, 8}, {1, 5}, {5, 1}}) {
    const pf::Image image =
        decoded(encoded(pf::Image(width, height, pf::rgb8), FileFormat::jpeg).insert(2, turn));
    EXPECT_EQ(image.width(), height);
    EXPECT_EQ(image.height(), width);
  }
}

std::string png_chunk(const std::string& name_and_data) {
  const auto big_endian = [](std::size_t n) {
    return std::string{static_cast<char>(n >> 24), static_cast<char>(n >> 16),
                       static_cast<char>(n >> 8), static_cast<char>(n)};
  };
  return big_endian(name_and_data.size() - 4) + name_and_data +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(name_and_data.data()),
                            name_and_data.size()));
}

TEST(Files, APngsOrientationAndTransparencyAreNeverLostSilently) {
  const auto with = [](const std::string& chunk) {
    return encoded(image_of(2, 1, pf::gray8, Bytes{1, 2}), FileFormat::png).insert(33, chunk);
  };
  const pf::Image turned =
      decoded(with(png_chunk("eXIfII*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\x08\0\0\0"s)));
  EXPECT_EQ(turned.width(), 1);
  EXPECT_EQ(samples_of(turned), (Bytes{2, 1}));
  std::string transparency = png_chunk("tRNS\0\2"s);
  EXPECT_EQ(samples_of(decoded(with(transparency))), (Bytes{1, 255, 2, 0}));
  transparency[9] = 1;
  EXPECT_TRUE(
      refuses([&] { return decoded(with(transparency)); }, pf::ErrorCode::corrupt_file, {"tRNS"}));
}

TEST(Files, WhatIsLeftUnreadGetsAWarning) {
  const pf::Image image(8, 8, pf::gray8);
  const std::string jpeg = encoded(image, FileFormat::jpeg);
  const std::vector<std::pair<std::string, std::string>> cases{
      {encoded(image, FileFormat::png).insert(33, png_chunk("acTL\0\0\0\2\0\0\0\0"s)),
       "more pictures"},
      {"P5 1 1 255\nAP5 1 1 255\nB", "more pictures"},
      {std::string(jpeg).insert(jpeg.size() - 2, 40, 'x'), "may be damaged"}};
  for (const auto& [file, expected] : cases) {
    std::string warnings;
    decoded(file, {.on_warning = [&](const std::string& text) { warnings += text; }});
    EXPECT_TRUE(contains(warnings, {expected}));
  }
}

TEST(Files, ATgasExtensionAreaSaysWhatItsAlphaIs) {
  const auto with_type = [](const Bytes& pixel, char type) {
    std::string area(495, '\0');
    area.back() = type;
    return samples_of(decoded(encoded(image_of(1, 1, pf::rgba8, pixel), FileFormat::tga) + area +
                              "\x16\0\0\0\0\0\0\0TRUEVISION-XFILE.\0"s));
  };
  EXPECT_EQ(with_type({1, 2, 3, 0}, 0), (Bytes{1, 2, 3}));
  EXPECT_EQ(with_type({1, 2, 3, 0}, 3), (Bytes{1, 2, 3, 0}));
  EXPECT_EQ(with_type({10, 20, 51, 51}, 4), (Bytes{50, 100, 255, 51}));
}

TEST(Files, ACutFileIsAnErrorAndAMangledOneNeverCrashes) {
  Random random(14);
  const pf::Image image = noise(random, 24, 24, pf::rgb8);
  for (const FileFormat format :
       {FileFormat::png, FileFormat::jpeg, FileFormat::tga, FileFormat::ppm, FileFormat::pam}) {
    const std::string whole = encoded(image, format);
    for (std::size_t size = 0; size + 8 < whole.size(); size += 7) {
      EXPECT_THROW(decoded(whole.substr(0, size)), pf::Error)
          << to_string(format) << " cut at " << size;
    }
    for (int i = 0; i < 1000; ++i) {
      std::string mangled = whole;
      mangled[between(random, 0, i % 2 == 0 ? 20 : 200)] = static_cast<char>(random());
      try {
        EXPECT_GT(decoded(mangled, {.max_pixels = 1 << 20}).width(), 0);
      } catch (const pf::Error& error) {
        EXPECT_NE(error.code(), pf::ErrorCode::invalid_argument) << error.what();
      }
    }
  }
}

TEST(Files, EachKindOfBadInputHasItsOwnMessage) {
  const TemporaryFolder folder;
  const auto is_refused = [&](const std::string& name, pf::ErrorCode code, std::string_view cause) {
    return refuses([&] { return pf::load(folder / name, {.max_pixels = 3}); }, code, {name, cause});
  };
  write_text(folder / "sub/empty.png", "");
  write_text(folder / "moving.png", "GIF89a and so on, for some bytes");
  write_text(folder / "huge.ppm", "P6 60000 60000 255 abc");
  write_text(folder / "four.pgm", "P5 2 2 255 abcd");
  EXPECT_TRUE(is_refused("absent.png", pf::ErrorCode::file_access, "No such file"));
  EXPECT_TRUE(is_refused("sub", pf::ErrorCode::file_access, "folder"));
  EXPECT_TRUE(is_refused("sub/empty.png", pf::ErrorCode::corrupt_file, "is empty"));
  EXPECT_TRUE(is_refused("moving.png", pf::ErrorCode::unsupported_format, "GIF"));
  EXPECT_TRUE(is_refused("huge.ppm", pf::ErrorCode::corrupt_file, "cut short"));
  EXPECT_TRUE(is_refused("four.pgm", pf::ErrorCode::limit_exceeded, "limit is 3 pixels"));
}

TEST(Files, SavingKeepsPermissionsAndFollowsLinks) {
  const TemporaryFolder folder;
  write_text(folder / "real é.PGM", "old");
  fs::permissions(folder / "real é.PGM", fs::perms(0640));
  fs::create_symlink("real é.PGM", folder / "link.PGM");
  pf::save(image_of(1, 1, pf::gray8, Bytes{'A'}), folder / "link.PGM");
  EXPECT_TRUE(fs::is_symlink(folder / "link.PGM"));
  EXPECT_EQ(read_text(folder / "real é.PGM"), "P5\n1 1\n255\nA");
  EXPECT_EQ(fs::status(folder / "real é.PGM").permissions(), fs::perms(0640));
}

TEST(Files, AFailedSaveLeavesTheOldFileWholeAndNoOther) {
  const TemporaryFolder folder;
  write_text(folder / "out.ppm", "old");
  EXPECT_EQ(0, in_child([&] {
              const rlimit nearly_full{1000, 1000};
              setrlimit(RLIMIT_FSIZE, &nearly_full);
              std::signal(SIGXFSZ, SIG_IGN);
              return refuses([&] { pf::save(pf::Image(99, 99, pf::rgb8), folder / "out.ppm"); },
                             pf::ErrorCode::file_access, {"out.ppm"})
                         ? 0
                         : 1;
            }));
  EXPECT_EQ(read_text(folder / "out.ppm"), "old");
  EXPECT_EQ(folder.file_count(), 1);
}

}  // namespace
}  // namespace test
