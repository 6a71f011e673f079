// Public test images against the hashes of their pixels, as other decoders give them.

#include <array>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include "support/expect.hpp"
#include "support/pictures.hpp"

namespace test {
namespace {

// The SHA-256 of the pixels as straight RGBA, with 16-bit samples high byte first.
std::string pixel_hash(const pf::Image& image) {
  pf::Image rgba(image.width(), image.height(), {pf::Channels::rgba, image.format().sample});
  pf::copy().run(image, rgba);
  Bytes bytes;
  if (image.format().sample == pf::Sample::u8) {
    bytes = samples_of(rgba);
  } else {
    for (const unsigned sample : samples_of<std::uint16_t>(rgba)) {
      bytes.push_back(sample >> 8);
      bytes.push_back(sample & 0xff);
    }
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(bytes.data(), bytes.size(), hash.data());
  return fmt::format("{:02x}", fmt::join(hash, ""));
}

TEST(Corpus, EveryFileHasItsExpectedPixels) {
  const std::filesystem::path corpus = CORPUS;
  std::istringstream table(read_text(corpus / "expected.tsv"));
  if (table.str().empty()) GTEST_SKIP() << "skipped: no corpus at " << corpus;
  int checked = 0;
  for (std::string line; std::getline(table, line);) {
    std::string path;
    std::string hash;
    std::array<int, 4> numbers{};
    std::istringstream(line) >> path >> numbers[0] >> numbers[1] >> numbers[2] >> numbers[3] >>
        hash;
    if (hash.empty()) continue;
    SCOPED_TRACE(path);
    pf::Image image = pf::load(corpus / path);
    // This file's header declares no alpha, and the expected hash follows it. pixfuse keeps an
    // undeclared alpha that isn't all zero.
    if (path.ends_with("rgb32_alphabits0_rle.tga")) {
      EXPECT_TRUE(has_alpha(image.format()));
      image = pf::load(corpus / path, {.alpha = pf::FileAlpha::ignore});
    }
    EXPECT_EQ((std::array{image.width(), image.height(), 8 * sample_bytes(image.format().sample),
                          int{has_alpha(image.format())}}),
              numbers);
    EXPECT_EQ(pixel_hash(image), hash);
    ++checked;
  }
  EXPECT_GT(checked, 100);
}

}  // namespace
}  // namespace test
