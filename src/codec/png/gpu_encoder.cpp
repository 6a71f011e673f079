#include "codec/png/gpu_encoder.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include <fmt/format.h>

#include "backend/cuda/runtime/memory.hpp"
#include "backend/cuda/runtime/phases.hpp"
#include "backend/cuda/runtime/staging.hpp"
#include "base/integers.hpp"
#include "codec/png/kernel_records.hpp"
#include "codec/png/png.hpp"

namespace pixfuse::detail::io::png {
namespace {

enum class Entry { filter, size, encode, sum };
constexpr std::array<std::string_view, 4> entry_names{"png_filter", "png_size", "png_encode",
                                                      "png_sum"};
constexpr int block_threads = math::deflate::block_segments;
constexpr std::int64_t download_bytes = 2 << 20;

// Encodes a strip of whole pieces, which go through the kernels together.
class GpuStrip {
 public:
  GpuStrip(cuda::Gpu& gpu, const cuda::Module& module, cuda::Handle stream, BlockSink& sink)
      : gpu_(gpu), module_(module), stream_(stream), sink_(sink), scratch_(gpu, stream) {}

  // `rows_left` counts the strip's rows, and those of the picture below it.
  void encode(const View& strip, bool has_row_above, std::int32_t rows_left) {
    filter_and_measure(strip, has_row_above);
    std::int64_t size_bytes = 0;
    for (kernels::PngChunk& chunk : chunks_) {
      chunk.offset = size_bytes;
      size_bytes += chunk.data_bytes + std::int64_t{chunk_frame_bytes};
      sink_.add_checksum(chunk.adler, chunk.filtered_bytes);
    }
    blocks_.encoded = scratch_.allocate(size_bytes);
    driver_.check(driver_.cuMemsetD8Async(blocks_.encoded, 0, size_bytes, stream_), "clear memory");
    copy_chunks(blocks_.chunks, chunks_.data());
    launch(Entry::encode, std::ssize(chunks_), blocks_);
    launch(Entry::sum, std::ssize(chunks_), blocks_);
    // Later strips are taken to compress about as well, so that an output in memory needn't move.
    const std::int64_t later_bytes = size_bytes * (rows_left - strip.height) / strip.height;
    sink_.output().expect(sink_.output().size() + size_bytes + later_bytes + later_bytes / 4);
    download(size_bytes);
    scratch_.release();
  }

 private:
  // Filters the rows, and fills `chunks_` with each deflate block's size and checksum.
  void filter_and_measure(const View& strip, bool has_row_above) {
    constexpr std::int64_t block_bytes = math::deflate::block_bytes;
    const std::int64_t piece_rows = sink_.piece_rows();
    const std::int64_t line_bytes = std::int64_t{strip.width} * pixel_bytes(strip.format) + 1;
    for (std::int64_t y = 0; y < strip.height; y += piece_rows) {
      std::int64_t rest = std::min(piece_rows, strip.height - y) * line_bytes;
      for (; rest > 0; rest -= block_bytes)
        chunks_.push_back({0, static_cast<unsigned>(std::min(rest, block_bytes)), 0, 0});
    }
    const kernels::PngRows rows{
        .first_row = row_of(strip, 0),
        .row_stride = strip.planes[0].row_stride_bytes,
        .row_bytes = line_bytes - 1,
        .pixel_bytes = pixel_bytes(strip.format),
        .swaps_bytes = sample_bytes(strip.format.sample) - 1,
        .has_row_above = has_row_above,
        .piece_rows = static_cast<unsigned>(piece_rows),
        .piece_blocks = static_cast<int>(ceil_div(piece_rows * line_bytes, block_bytes)),
        .filtered = scratch_.allocate(std::ssize(chunks_) * block_bytes)};
    blocks_ = {.filtered = rows.filtered,
               .chunks = allocate_for_each_block<kernels::PngChunk>(),
               .codings = allocate_for_each_block<kernels::PngCoding>(),
               .encoded = nullptr};
    copy_chunks(blocks_.chunks, chunks_.data());
    launch(Entry::filter, strip.height, rows);
    launch(Entry::size, std::ssize(chunks_), blocks_);
    copy_chunks(chunks_.data(), blocks_.chunks);
    cuda::synchronise(stream_);
  }

  template <class T>
  T* allocate_for_each_block() {
    return reinterpret_cast<T*>(scratch_.allocate(std::ssize(chunks_) * std::int64_t{sizeof(T)}));
  }

  void copy_chunks(kernels::PngChunk* to, const kernels::PngChunk* from) const {
    driver_.check(driver_.cuMemcpyAsync(to, from, chunks_.size() * sizeof *to, stream_),
                  "copy a PNG's chunks");
  }

  template <class Args>
  void launch(Entry entry, std::int64_t blocks, const Args& arguments) const {
    module_.launch(
        static_cast<std::size_t>(entry),
        {blocks, 1, block_threads, sizeof(long long) * block_threads + sizeof(kernels::PngWork)},
        stream_, arguments);
  }

  // Each part of the encoded bytes is copied from the GPU while the one before is written.
  void download(std::int64_t size_bytes) const {
    const std::int64_t part_bytes = std::min<std::int64_t>(size_bytes, download_bytes);
    Output& output = sink_.output();
    output.reserve(output.size() + size_bytes);
    cuda::TransferSlotPool::Lease lease(gpu_.slots());
    const cuda::Staging room(lease.slot(0).down, 2 * part_bytes);
    cuda::Handle slot = lease.slot(0).stream.get();
    cuda::synchronise(stream_);
    Bytes arrived;
    for (std::int64_t at = 0; at < size_bytes; at += part_bytes) {
      std::uint8_t* const part = room.data() + at % (2 * part_bytes);
      const auto count = static_cast<std::size_t>(std::min(part_bytes, size_bytes - at));
      driver_.check(driver_.cuMemcpyAsync(part, blocks_.encoded + at, count, slot),
                    "copy a PNG's chunks");
      if (!arrived.empty()) output.write(arrived);
      cuda::synchronise(slot);
      arrived = {part, count};
    }
    output.write(arrived);
  }

  const cuda::Driver& driver_ = cuda::driver();
  cuda::Gpu& gpu_;
  const cuda::Module& module_;
  cuda::Handle stream_;
  BlockSink& sink_;
  cuda::Scratch scratch_;
  std::vector<kernels::PngChunk> chunks_;
  kernels::PngBlocks blocks_{};
};

}  // namespace

std::string GpuEncoder::source() {
  std::string text = "#include \"codec/png/kernels.cuh\"\n\nnamespace pixfuse::kernels {\n\n";
  for (const std::string_view name : entry_names) {
    text += fmt::format(
        "extern \"C\" __global__ void __launch_bounds__({}, 1) {}(const {} args) {{\n"
        "  {}(args);\n}}\n\n",
        block_threads, cuda::entry_symbol(name), name == "png_filter" ? "PngRows" : "PngBlocks",
        name);
  }
  return text + "}  // namespace pixfuse::kernels\n";
}

const cuda::Module& GpuEncoder::load_kernels() {
  const std::lock_guard lock(mutex_);
  return kernels_ ? *kernels_ : kernels_.emplace(gpu_, "png", source(), entry_names);
}

bool GpuEncoder::may_encode(const Writer& writer) const {
  const auto* const sink = dynamic_cast<const BlockSink*>(&writer);
  return sink != nullptr && sink->takes_blocks();
}

void GpuEncoder::encode(std::span<EncodeItem> items, cuda::Handle stream, int /*threads*/) {
  cuda::ContextScope scope(gpu_.context());
  for (EncodeItem& item : items) {
    if (!may_encode(*item.writer)) continue;
    const cuda::Module& module = load_kernels();
    item.result.attempt([&] {
      auto& sink = dynamic_cast<BlockSink&>(*item.writer);
      const std::int64_t row_bytes =
          std::int64_t{item.picture.width} * pixel_bytes(item.picture.format);
      const auto rows = static_cast<std::int32_t>(std::min<std::int64_t>(
          round_up(ceil_div(strip_bytes_, row_bytes), sink.piece_rows()), item.picture.height));
      for_each_strip(item.picture, rows, [&](const View& strip, std::int32_t y) {
        GpuStrip(gpu_, module, stream, sink).encode(strip, y > 0, item.picture.height - y);
      });
      return true;
    });
  }
  scope.leave();
}

}  // namespace pixfuse::detail::io::png
