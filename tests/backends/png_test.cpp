// PNGs that a GPU encodes. tests/files checks the CPU's against libpng.

#include "codec/png/gpu_encoder.hpp"
#include "support/backend.hpp"

namespace test {
namespace {

using GpuPng = BackendTest;

// Rows of noise, ramps and flat colour, so that every filter wins somewhere and runs end anywhere.
pf::Image patchwork(Random& random, int width, int height, pf::Format format) {
  pf::Image image = noise(random, width, height, format);
  const std::span bytes(static_cast<std::uint8_t*>(image.data()), image.size_bytes());
  const auto stride = static_cast<std::size_t>(image.stride_bytes());
  const auto step = static_cast<std::size_t>(pixel_bytes(format));
  for (std::size_t at = stride + step; at < bytes.size();) {
    const int kind = between(random, 0, 5);
    const std::size_t end = std::min<std::size_t>(at + between(random, 1, 3 * width), bytes.size());
    for (; at < end; ++at) {
      const int left = bytes[at - step];
      const int above = bytes[at - stride];
      bytes[at] =
          std::array<int, 6>{bytes[at],          7,
                             left + 1,           above,
                             (left + above) / 2, left + above - bytes[at - stride - step]}[kind];
    }
  }
  return image;
}

testing::AssertionResult is_the_cpus_file(const pf::View& on_gpu, const pf::View& on_host) {
  const auto bytes_of = [](const pf::View& view) {
    const std::vector<std::byte> file = pf::encode(view, pf::FileFormat::png, {.effort = 1});
    const auto* const first = reinterpret_cast<const std::uint8_t*>(file.data());
    return Bytes(first, first + file.size());
  };
  return same_bytes(bytes_of(on_gpu), bytes_of(on_host))
         << ": " << on_host.width << 'x' << on_host.height << ' ' << to_string(on_host.format);
}

TEST_P(GpuPng, IsTheCpusFileInEachFormatAndShape) {
  Random random(1);
  const auto check = [&](int width, int height, pf::Format format) {
    const pf::Image image = patchwork(random, width, height, format);
    const Buffer buffer(samples_of(image), pf::Memory::cuda);
    EXPECT_TRUE(is_the_cpus_file(
        Placement().view(buffer.data(), width, height, format, pf::Memory::cuda), image));
  };
  for (const pf::Format format :
       {pf::gray8, pf::graya8, pf::rgb8, pf::rgba8, pf::gray16, pf::rgb16, pf::rgba16}) {
    check(1, 1, format);
    check(between(random, 2, 500), between(random, 2, 20), format);
  }
  // Several pieces; a row longer than one; and a block that is just full.
  check(3001, 70, pf::rgb8);
  check(70001, 2, pf::rgba8);
  check(4095, 16, pf::gray8);
}

TEST_P(GpuPng, IsTheCpusFileFromAnyView) {
  Random random(2);
  for (const auto& [format, placement] :
       {std::pair{pf::gray16, Placement{.offset_bytes = 2, .row_gap_bytes = 6, .bottom_up = true}},
        std::pair{pf::bgr8, Placement{.planar = true}}}) {
    const auto size = static_cast<int>(placement.size_bytes(45, 9, format));
    Bytes bytes = samples_of(noise(random, size, 1, pf::gray8));
    const Buffer buffer(bytes, pf::Memory::cuda);
    EXPECT_TRUE(is_the_cpus_file(placement.view(buffer.data(), 45, 9, format, pf::Memory::cuda),
                                 placement.view(bytes.data(), 45, 9, format, pf::Memory::host)));
  }
}

TEST_P(GpuPng, DoesNotDependOnItsBatches) {
  Random random(3);
  const pf::Image image = patchwork(random, 300, 11, pf::gray8).to(pf::cuda());
  const auto chunks_of = [&](std::int64_t batch_bytes) {
    Bytes chunks;
    pf::detail::cuda::encode_png(
        {.picture = image,
         .piece_rows = 2,
         .on_block = [](std::uint32_t, std::size_t) {},
         .write = [&](auto part) { chunks.insert(chunks.end(), part.begin(), part.end()); },
         .batch_bytes = batch_bytes});
    return chunks;
  };
  EXPECT_GT(chunks_of(1).size(), 6 * 12);
  EXPECT_TRUE(same_bytes(chunks_of(1), chunks_of(1 << 20)));
}

TEST_ON(GpuPng, std::vector{tuned_backends().back()});

}  // namespace
}  // namespace test
