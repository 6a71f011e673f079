#include <limits>
#include <utility>

#include "support/expect.hpp"
#include "support/pictures.hpp"

namespace test {
namespace {

constexpr pf::ErrorCode invalid = pf::ErrorCode::invalid_argument;

class Misuse : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(bytes, Bytes(bytes.size(), 7)) << "a refused run wrote pixels";
  }

  pf::View view(int width, int height, std::ptrdiff_t stride, pf::Format format = pf::rgba8) {
    return pf::host_view(bytes.data(), bytes.size(), width, height, stride, format);
  }

  static testing::AssertionResult is_refused(const pf::View& image,
                                             std::initializer_list<std::string_view> parts,
                                             const pf::RunOptions& options = {}) {
    return refuses([&] { pf::invert().run(image, image, options); }, invalid, parts);
  }

  Bytes bytes = Bytes(307200, 7);
};

TEST_F(Misuse, ASizeThatForgetsTheBytesOfAPixelGetsAHint) {
  EXPECT_TRUE(is_refused(view(640, 480, 0),
                         {"input: 640x480 rgba8 needs 1228800 bytes, but the buffer has 307200 "
                          "(did the size leave out 4 bytes a pixel?)"}));
  EXPECT_TRUE(is_refused(view(641, 480, 0, pf::gray8), {"needs 307680 bytes"}));
}

TEST_F(Misuse, StridesMustKeepPixelsApartAndInReach) {
  EXPECT_TRUE(
      is_refused(view(10, 10, 10), {"stride is 10 bytes", "takes 40", "bytes, not pixels"}));
  EXPECT_TRUE(is_refused(view(10, 10, -39), {"stride is -39 bytes"}));
  EXPECT_TRUE(
      is_refused(view(10, 10, std::numeric_limits<std::ptrdiff_t>::min()), {"would not fit"}));
  pf::View squeezed = view(10, 10, 0);
  squeezed.planes[0].pixel_stride_bytes = 3;
  EXPECT_TRUE(is_refused(squeezed, {"pixel stride is 3", "at least 4"}));
}

TEST_F(Misuse, SizesMustBePositiveAndAddressable) {
  EXPECT_TRUE(is_refused(view(0, 10, 0), {"0x10"}));
  EXPECT_TRUE(is_refused(view(10, -1, 0), {"10x-1"}));
  constexpr int longest = sizeof(void*) == 8 ? 1 << 30 : 1 << 20;
  EXPECT_TRUE(
      is_refused(view(std::numeric_limits<int>::max(), 1, 0), {"1 to", std::to_string(longest)}));
  EXPECT_TRUE(is_refused(view(longest, longest, 0), {"would not fit"}));
  EXPECT_TRUE(
      refuses([&] { pf::invert().run(view(4, 4, 0), view(4, 5, 0)); }, invalid, {"4x5", "4x4"}));
  EXPECT_TRUE(
      refuses([&] { return view(4, 4, 0).region(1, 1, 4, 1); }, invalid, {"4x1 at (1, 1)", "4x4"}));
}

TEST_F(Misuse, FieldsMustHoldWhatTheyAreFor) {
  EXPECT_TRUE(is_refused(pf::host_view(nullptr, 100, 1, 1, 0, pf::gray8), {"data is null"}));
  EXPECT_TRUE(is_refused(view(1, 1, 0, {static_cast<pf::Channels>(-3)}), {"channels is -3"}));
  EXPECT_TRUE(
      is_refused(view(1, 1, 0, {pf::Channels::rgb, static_cast<pf::Sample>(9)}), {"sample is 9"}));
  EXPECT_TRUE(is_refused(view(1, 1, 0, premultiplied(pf::rgb8)), {"no alpha"}));
  EXPECT_TRUE(is_refused(view(1, 1, 0), {"threads is -1"}, {.threads = -1}));
  EXPECT_TRUE(is_refused(view(1, 1, 0), {"index is -1"}, {.device = pf::cuda(-1)}));
  EXPECT_TRUE(is_refused(pf::host_view(std::as_const(bytes).data(), 4, 1, 1, 0, pf::rgba8),
                         {"output", "read-only"}));
  EXPECT_TRUE(refuses([] { return pf::Device::parse("cuda:x"); }, invalid, {"'cuda:x'", "cuda:N"}));
}

TEST_F(Misuse, ADestinationsPlanesMustNotOverlap) {
  std::uint8_t* const data = bytes.data();
  EXPECT_TRUE(is_refused(pf::planar_view({data, data + 16, data + 31}, 16, 4, 4, 0, pf::rgb8),
                         {"planes 1 and 2 overlap"}));
  EXPECT_TRUE(refuses([&] { return pf::planar_view({data}, 16, 4, 4, 0, pf::rgb8); }, invalid,
                      {"1 planes", "has 3"}));
  // These planes lie side by side, so their rows alternate in memory without overlapping.
  const pf::View beside = pf::planar_view({data, data + 4, data + 8}, 40, 4, 4, 12, pf::rgb8);
  pf::copy().run(beside, beside);
}

TEST_F(Misuse, StoringNeverDropsColourOrAlpha) {
  constexpr pf::ErrorCode mismatch = pf::ErrorCode::format_mismatch;
  EXPECT_TRUE(refuses([&] { pf::invert().run(view(2, 2, 0), view(2, 2, 0, pf::graya8)); }, mismatch,
                      {"add the step gray"}));
  EXPECT_TRUE(refuses([&] { pf::gray().run(view(2, 2, 0), view(2, 2, 0, pf::rgbx8)); }, mismatch,
                      {"add the step drop_alpha"}));
}

TEST(Image, ACopyHasPixelsOfItsOwnAndAMovedImageIsEmpty) {
  pf::Image first = image_of(1, 1, pf::gray8, Bytes{5});
  const pf::Image copy = first;
  pf::invert().run(first, first);
  EXPECT_EQ(samples_of(copy), Bytes{5});
  const pf::Image moved = std::move(first);
  EXPECT_EQ(samples_of(moved), Bytes{250});
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move): that is the misuse.
  EXPECT_TRUE(refuses([&] { return pf::invert()(first); }, invalid, {"0x0"}));
}

}  // namespace
}  // namespace test
