// PNGs that a GPU encodes. tests/files checks the CPU's against libpng.

#include "codec/png/png.hpp"
#include "codec/codec.hpp"
#include "codec/png/gpu_encoder.hpp"
#include "support/backend.hpp"

namespace test {
namespace {

namespace io = pf::detail::io;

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
  // The cases have several pieces, a row longer than one piece, and a block that is exactly full.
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

// A writer whose output can't be written to.
struct FailingWriter : io::Writer, io::png::BlockSink {
  using Writer::Writer;
  [[nodiscard]] bool takes_blocks() const override { return true; }
  [[nodiscard]] std::int32_t piece_rows() const override { return 1; }
  void add_checksum(std::uint32_t /*adler*/, std::size_t /*size_bytes*/) override {}
  pf::detail::Output& output() override {
    pf::detail::fail(pf::ErrorCode::limit_exceeded, "the disk is full");
  }
};

TEST_P(GpuPng, GivesEachItemOfABatchItsOwnResultWhateverTheStripSize) {
  using enum io::ItemResult::State;
  Random random(3);
  // Three pieces, each of which is a strip of its own.
  const pf::Image image = patchwork(random, 6000, 100, pf::gray8);
  const pf::Image on_gpu = image.to(pf::cuda());
  io::png::GpuEncoder encoder(pf::detail::cuda::Gpu::get(0), 1);
  const pf::Metadata metadata;
  const auto with_writer = [&](int effort, const auto& work) {
    const pf::SaveOptions options{.effort = effort};
    return pf::detail::write_memory([&](pf::detail::Output& output) {
      const io::Destination to{output, 6000, 100, pf::gray8, metadata, options, nullptr};
      const auto writer = io::png_codec.open_writer(to);
      work(*writer, to);
      writer->finish();
    });
  };
  std::vector<std::byte> by_gpu;
  const std::vector<std::byte> by_cpu =
      with_writer(2, [&](io::Writer& other_effort, const io::Destination&) {
        by_gpu = with_writer(1, [&](io::Writer& writer, const io::Destination& to) {
          FailingWriter failing(to);
          std::array<io::EncodeItem, 3> items{{{&other_effort, on_gpu},
                                               {&failing, on_gpu.view().region(0, 0, 9, 1)},
                                               {&writer, on_gpu}}};
          encoder.encode(items, nullptr, 1);
          EXPECT_EQ(items[0].result.state, declined);
          EXPECT_THROW(static_cast<void>(items[1].result.is_done_or_throw()), pf::Error);
          EXPECT_EQ(items[2].result.state, done);
        });
        other_effort.prepare(image, 0, nullptr)();
      });
  EXPECT_TRUE(by_gpu == pf::encode(image, pf::FileFormat::png, {.effort = 1}));
  EXPECT_TRUE(by_cpu == pf::encode(image, pf::FileFormat::png, {.effort = 2}));
}

TEST_ON(GpuPng, std::vector{tuned_backends().back()});

}  // namespace
}  // namespace test
