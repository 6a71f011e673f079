#include <cstdio>  // jpeglib.h needs FILE.

#include <jpeglib.h>
#define CMS_NO_REGISTER_KEYWORD
#include <lcms2.h>

#include "support/backend.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"

namespace test {
namespace {

// Makes a CMYK or YCCK JPEG, with the inks inverted as Adobe's programs write them.
std::string jpeg_of_ink(J_COLOR_SPACE space, const Bytes& inks, const Bytes& profile = {}) {
  jpeg_compress_struct state{};
  jpeg_error_mgr errors{};
  state.err = jpeg_std_error(&errors);
  jpeg_create_compress(&state);
  Bytes file(1 << 16);
  std::uint8_t* start = file.data();
  unsigned long size = file.size();
  jpeg_mem_dest(&state, &start, &size);
  state.image_width = state.image_height = 1;
  state.input_components = 4;
  state.in_color_space = JCS_CMYK;
  jpeg_set_defaults(&state);
  jpeg_set_colorspace(&state, space);
  jpeg_set_quality(&state, 100, TRUE);
  jpeg_start_compress(&state, TRUE);
  if (!profile.empty()) jpeg_write_icc_profile(&state, profile.data(), profile.size());
  Bytes row;
  for (const int ink : inks) row.push_back(255 - ink);
  JSAMPROW pointer = row.data();
  jpeg_write_scanlines(&state, &pointer, 1);
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  return {start, start + size};
}

// The profile of a press on which any ink prints L* = 50, which is 119 in sRGB.
Bytes profile_of_a_gray_press() {
  cmsHPROFILE profile = cmsCreateProfilePlaceholder(nullptr);
  cmsSetProfileVersion(profile, 2.1);
  cmsSetDeviceClass(profile, cmsSigOutputClass);
  cmsSetColorSpace(profile, cmsSigCmykData);
  cmsSetPCS(profile, cmsSigLabData);
  std::vector<cmsUInt16Number> corners{0xff00, 0x8000, 0x8000};
  for (int i = 1; i < 16; ++i) corners.insert(corners.end(), {0x7f80, 0x8000, 0x8000});
  cmsPipeline* const table = cmsPipelineAlloc(nullptr, 4, 3);
  cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocToneCurves(nullptr, 4, nullptr));
  cmsPipelineInsertStage(table, cmsAT_END,
                         cmsStageAllocCLut16bit(nullptr, 2, 4, 3, corners.data()));
  cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocToneCurves(nullptr, 3, nullptr));
  cmsWriteTag(profile, cmsSigAToB0Tag, table);
  cmsPipelineFree(table);
  cmsUInt32Number size = 0;
  cmsSaveProfileToMem(profile, nullptr, &size);
  Bytes bytes(size);
  cmsSaveProfileToMem(profile, bytes.data(), &size);
  cmsCloseProfile(profile);
  return bytes;
}

void expect_near(const pf::Image& image, const Bytes& expected, int tolerance) {
  const Bytes actual = samples_of(image);
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i)
    EXPECT_NEAR(actual[i], expected[i], tolerance) << i;
}

TEST(Jpeg, InksWithNoProfileMultiply) {
  for (const J_COLOR_SPACE space : {JCS_CMYK, JCS_YCCK})
    expect_near(decoded(jpeg_of_ink(space, {255, 0, 0, 0})), {0, 255, 255}, 2);
  expect_near(decoded(jpeg_of_ink(JCS_CMYK, {100, 50, 0, 127})), {78, 103, 128}, 0);
}

TEST(Jpeg, InksWithAProfileAreConvertedByItAndLoseIt) {
  const pf::Image image = decoded(jpeg_of_ink(JCS_CMYK, {255, 0, 0, 0}, profile_of_a_gray_press()));
  // Black point compensation takes the darkest ink to black, so only the hue is certain.
  const Bytes pixel = samples_of(image);
  expect_near(image, Bytes(3, pixel[1]), 1);
  EXPECT_LE(pixel[1], 120);
  EXPECT_TRUE(image.metadata().icc_profile.empty());

  const std::string junk = profile_for("CMYK");
  EXPECT_TRUE(contains(warnings_of(jpeg_of_ink(JCS_CMYK, {0, 0, 0, 0}, {junk.begin(), junk.end()})),
                       {"CMYK profile is damaged"}));
}

TEST(Jpeg, LosslessAndDeepFilesAreRefusedWithAnyLibjpeg) {
  const auto refuses_frame = [](const std::string& frame, std::string_view reason) {
    std::string file = encoded(pf::Image(8, 8, pf::gray8), FileFormat::jpeg);
    file.replace(file.find("\xff\xc0") + 1, frame.size(), frame);
    return refuses([&] { return decoded(file); }, pf::ErrorCode::unsupported_format, {reason});
  };
  // A frame's header has its marker, its length and its bits a sample.
  for (const char* const marker : {"\xc3", "\xcb"})
    EXPECT_TRUE(refuses_frame(marker + big(11, 2) + big(4, 1), "lossless"));
  EXPECT_TRUE(refuses_frame("\xc1" + big(11, 2) + big(12, 1), "12 bits"));
}

TEST(Jpeg, EffortChangesTheCodingButNoPixel) {
  const pf::Image image = pf::load(SOURCE "/examples/sample.png");
  const std::string plain = encoded(image, FileFormat::jpeg);
  for (const int effort : {1, 9}) {
    const std::string file = encoded(image, FileFormat::jpeg, {.effort = effort});
    EXPECT_LT(file.size(), plain.size());
    EXPECT_EQ(file.find("\xff\xc2") != std::string::npos, effort == 9);
    EXPECT_TRUE(same_bytes(samples_of(decoded(file)), samples_of(decoded(plain))));
  }
}

TEST(Jpeg, BytesToSpareGetAWarningAndMissingOnesAnError) {
  Random random(3);
  const std::string file = encoded(noise(random, 32, 32, pf::gray8), FileFormat::jpeg);
  EXPECT_TRUE(contains(warnings_of(std::string(file).insert(file.size() - 2, 40, 'x')),
                       {"may be damaged"}));
  EXPECT_EQ(warnings_of(file + "a phone's video"), "");
  EXPECT_TRUE(refuses([&] { return decoded(std::string(file).erase(file.size() - 300, 298)); },
                      pf::ErrorCode::corrupt_file, {"damaged"}));
}

TEST(Jpeg, ScansHaveALimit) {
  const std::string file =
      encoded(flat_image<std::uint8_t>(64, 64, pf::gray8, 100), FileFormat::jpeg, {.effort = 9});
  // libjpeg writes six scans for a progressive gray picture.
  const auto with_scans = [&](int count) {
    const std::size_t first = file.find("\xff\xda");
    const std::string scan = file.substr(first, file.find("\xff\xc4", first) - first);
    std::string longer = file;
    for (int i = 6; i < count; ++i) longer.insert(first, scan);
    return decoded(longer);
  };
  EXPECT_EQ(samples_of(with_scans(500)), Bytes(4096, 100));
  EXPECT_TRUE(refuses([&] { return with_scans(501); }, pf::ErrorCode::limit_exceeded, {"500"}));
}

TEST(Jpeg, WhatLibjpegLacksIsNotCalledDamage) {
  const std::string file =
      encoded(flat_image<std::uint8_t>(48, 8, pf::rgb8, 100), FileFormat::jpeg);
  const std::size_t frame = file.find("\xff\xc0");
  // A width of 65535, and then three samples of luma across for two of Cb.
  for (const std::string& other :
       {std::string(file).replace(frame + 7, 2, "\xff\xff"),
        std::string(file).replace(frame + 11, 1, 1, 0x31).replace(frame + 14, 1, 1, 0x21)}) {
    EXPECT_TRUE(refuses([&] { return decoded(other); }, pf::ErrorCode::unsupported_format,
                        {"can't be read"}));
  }
}

#if !defined(_WIN32)
TEST(Jpeg, LibjpegsOwnLimitOnMemoryIsNamed) {
  isolated([] {
    const pf::Image image(1024, 1024, pf::gray8);
    const auto encode = [&] { return encoded(image, FileFormat::jpeg, {.effort = 9}); };
    const std::string file = encode();
    setenv("JPEGMEM", "1m", 1);
    EXPECT_TRUE(refuses([&] { return decoded(file); }, pf::ErrorCode::limit_exceeded, {"JPEGMEM"}));
    EXPECT_TRUE(refuses(encode, pf::ErrorCode::limit_exceeded, {"JPEGMEM"}));
  });
}
#endif

}  // namespace
}  // namespace test
