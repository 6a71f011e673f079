#include "support/backend.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"

namespace test {
namespace {

constexpr std::array formats_with_exif{FileFormat::png, FileFormat::jpeg, FileFormat::tiff,
                                       FileFormat::webp};

pf::Image described_picture() {
  pf::Image image(3, 2, pf::rgb8);
  // The profile takes two of a JPEG's segments.
  image.metadata() = {.icc_profile = blob_of(profile_for("RGB ", 70000)),
                      .exif = blob_of(camera_exif(1, true)),
                      .xmp = blob_of("<x:xmpmeta/>"),
                      .resolution = pf::Resolution{300, 150}};
  return image;
}

TEST(Orientation, EachIsAppliedAndThenReset) {
  const std::vector<Bytes> upright{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                   {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                   {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (unsigned orientation = 1; orientation <= 8; ++orientation) {
    const std::string exif = camera_exif(static_cast<int>(orientation), orientation % 2 == 0);
    const std::string plain = png_file(3, 2, 8, 0, "", "\0\1\2\3\0\4\5\6"s);
    const std::vector<std::string> files{
        std::string(plain).insert(33, png_chunk("eXIf" + exif)),
        std::string(plain).insert(plain.size() - 12, png_chunk("eXIfExif\0\0"s + exif)),
        encoded(decoded(plain), FileFormat::webp,
                {.metadata = pf::Metadata{.exif = blob_of(exif)}}),
        tiff_file({{256, 3}, {257, 2}, {258, 8}, {262, 1}, {273, 8}, {274, orientation}, {279, 6}},
                  "\1\2\3\4\5\6")};
    for (const std::string& file : files) {
      const pf::Image image = pf::gray()(decoded(file));
      EXPECT_EQ(samples_of(image), upright[orientation - 1]) << orientation;
      EXPECT_EQ(image.width(), orientation < 5 ? 3 : 2);
      EXPECT_EQ(samples_of(decoded(encoded(image, FileFormat::png))), upright[orientation - 1]);
    }
  }
}

TEST(Orientation, OneThatIsWronglyAListIsResetToo) {
  const std::string exif = "MM\0*"s + big(8, 4) + big(1, 2) + big(0x112, 2) + big(3, 2) +
                           big(3, 4) + big(26, 4) + big(0, 4) + big(6, 2) + big(0, 4);
  const pf::Image image = decoded(png_file(2, 1, 8, 0, png_chunk("eXIf" + exif), "\0ab"s));
  EXPECT_EQ(image.height(), 2);
  EXPECT_FALSE(image.metadata().exif.empty());
  EXPECT_EQ(decoded(encoded(image, FileFormat::png)).height(), 2);
}

TEST(Orientation, TurnsAJpegFromMemoryAsFromAFileInBothByteOrders) {
  const TemporaryFolder folder;
  Random random(2);
  const std::string plain =
      encoded(noise(random, 16, 8, pf::rgb8), FileFormat::jpeg,
              {.metadata = pf::Metadata{.resolution = pf::Resolution{300, 150}}});
  for (int orientation = 5; orientation <= 8; ++orientation) {
    for (const bool is_big_endian : {false, true}) {
      const std::string file = std::string(plain).insert(
          2,
          jpeg_segment(0xe1, "Exif\0\0"s + camera_exif(orientation, is_big_endian)) +
              jpeg_segment(
                  0xe1, "http://ns.adobe.com/xap/1.0/\0"s +
                            R"(<a xmlns:t="http://ns.adobe.com/tiff/1.0/" t:Orientation="6"/>)"));
      write_text(folder / "in.jpg", file);
      const pf::Image image = decoded(file);
      EXPECT_EQ(std::pair(image.width(), image.height()), std::pair(8, 16));
      EXPECT_EQ(samples_of(image), samples_of(pf::load(folder / "in.jpg")));
      EXPECT_EQ(image.metadata().resolution, (pf::Resolution{150, 300}));
      EXPECT_TRUE(contains(std::string(text_of(image.metadata().xmp)), {"t:Orientation=\"1\""}));
    }
  }
}

TEST(Orientation, TurnsAPictureOfManyStrips) {
  Random random(4);
  const pf::Image image = noise(random, 700, 300, pf::rgba16);
  const auto turned = [](const pf::Image& picture, int orientation) {
    return decoded(
        encoded(picture, FileFormat::png,
                {.metadata = pf::Metadata{.exif = blob_of(camera_exif(orientation, true))}}));
  };
  EXPECT_TRUE(same_bytes(samples_of(turned(turned(image, 6), 8)), samples_of(image)));
  EXPECT_TRUE(same_bytes(samples_of(turned(turned(image, 6), 6)), samples_of(turned(image, 3))));
}

TEST(Metadata, TravelsThroughAPipelineBetweenFormatsThatHoldIt) {
  const pf::Image image = described_picture();
  for (const FileFormat from : formats_with_exif) {
    for (const FileFormat to : formats_with_exif) {
      SCOPED_TRACE(to_string(from) + " to " + to_string(to));
      const pf::Metadata metadata =
          decoded(encoded(pf::invert()(decoded(encoded(image, from))), to)).metadata();
      EXPECT_TRUE(metadata.icc_profile == image.metadata().icc_profile);
      EXPECT_EQ(metadata.xmp, image.metadata().xmp);
      const bool has_been_tiff = from == FileFormat::tiff || to == FileFormat::tiff;
      EXPECT_TRUE(contains(
          text_of(metadata.exif),
          {"Box", has_been_tiff ? "\2\xa0\4\0\1\0\0\0\3\0\0\0"s : "\xa0\2\0\4\0\0\0\1\0\0\0\3"s}));
      EXPECT_EQ(text_of(metadata.exif).find("thumbnail"), std::string::npos);
      EXPECT_EQ(metadata.resolution, image.metadata().resolution);
    }
  }
  const pf::Metadata of_bitmap = decoded(encoded(image, FileFormat::bmp)).metadata();
  EXPECT_TRUE(of_bitmap.icc_profile == image.metadata().icc_profile);
  EXPECT_EQ(of_bitmap.resolution, image.metadata().resolution);
}

TEST(Metadata, EmptyMetadataStripsItAndAViewHasNone) {
  const pf::Image image = described_picture();
  for (const FileFormat format : formats_with_exif) {
    const std::string bare = encoded(pf::Image(3, 2, pf::rgb8), format);
    EXPECT_EQ(encoded(image, format, {.metadata = pf::Metadata{}}), bare);
    EXPECT_EQ(text_of(pf::encode(image.view(), format)), bare);
    EXPECT_EQ(decoded(bare).metadata().resolution, std::nullopt);
  }
}

TEST(Metadata, AProfileIsDroppedWhenItNoLongerFitsTheChannels) {
  pf::Image gray = pf::gray()(described_picture());
  const auto profile_in = [&](FileFormat format) {
    return text_of(decoded(encoded(gray, format)).metadata().icc_profile);
  };
  for (const FileFormat format : {FileFormat::png, FileFormat::jpeg, FileFormat::tiff})
    EXPECT_EQ(profile_in(format), "");
  gray.metadata().icc_profile = blob_of(profile_for("GRAY"));
  EXPECT_EQ(profile_in(FileFormat::png), profile_for("GRAY"));
  EXPECT_EQ(profile_in(FileFormat::webp), "");
}

TEST(Metadata, WhatOneFormatAloneHoldsStaysInThatFormat) {
  const std::string chunks = png_chunk("gAMA" + big(100000, 4)) + png_chunk("tEXtSource\0A model"s);
  const pf::Image png = decoded(png_file(1, 1, 8, 0, chunks + png_chunk("bKGD\0\0"s), "\0a"s));
  EXPECT_TRUE(contains(encoded(png, FileFormat::png), {chunks}));
  EXPECT_EQ(encoded(png, FileFormat::png).find("bKGD"), std::string::npos);

  const std::string bare = encoded(png, FileFormat::jpeg);
  EXPECT_EQ(bare.find("A model"), std::string::npos);
  const std::string captions = "8BIM\4\4\0\0\0\0\0\x08\x1c\2\x78\0\3abc"s;
  const std::string again = encoded(
      decoded(std::string(bare).insert(
          2, jpeg_segment(0xfe, "A note") +
                 jpeg_segment(0xed, "Photoshop 3.0\0008BIM\4\x0c\0\0\0\0\0\5thumb\0"s + captions))),
      FileFormat::jpeg);
  EXPECT_TRUE(contains(
      again, {jpeg_segment(0xfe, "A note"), jpeg_segment(0xed, "Photoshop 3.0\0"s + captions)}));
}

TEST(Metadata, WhatIsTooLargeForAJpegGetsAWarning) {
  std::string warnings;
  const pf::Metadata metadata{.exif = blob_of(camera_exif(1, true) + std::string(70000, 'x'))};
  encoded(pf::Image(1, 1, pf::rgb8), FileFormat::jpeg,
          {.on_warning = [&](const std::string& text) { warnings += text; },
           .metadata = metadata,
           .keep_metadata = true});
  EXPECT_TRUE(contains(warnings, {"without its EXIF"}));
}

}  // namespace
}  // namespace test
