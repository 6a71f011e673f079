#include "codec/png/gpu_encoder.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "backend/cuda/kernel_cache.hpp"
#include "backend/cuda/kernels/arguments.hpp"
#include "backend/cuda/runtime/gpu.hpp"
#include "backend/cuda/runtime/memory.hpp"
#include "backend/cuda/runtime/phases.hpp"
#include "backend/cuda/runtime/pointers.hpp"
#include "backend/cuda/runtime/staging.hpp"
#include "base/integers.hpp"
#include "codec/png/kernel_records.hpp"
#include "image/view.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::array<std::string_view, 4> png_entries{"png_filter", "png_size", "png_encode",
                                                      "png_sum"};
constexpr Skeleton png_skeleton{"codec/png", "kernels", png_entries, ""};
constexpr std::int64_t download_bytes = 2 << 20;
enum class PngEntry { filter, size, encode, sum };

// Whole pieces, which go through the kernels together.
class PngBatch {
 public:
  PngBatch(const PngJob& job, Gpu& gpu, std::int32_t top, std::int32_t rows)
      : job_(job),
        gpu_(gpu),
        module_(gpu.attached<KernelCache>().load(png_kernel())),
        scratch_(gpu, stream) {
    constexpr std::int64_t block_bytes = math::deflate::block_bytes;
    const View& picture = job.picture;
    const std::int64_t line_bytes = std::int64_t{picture.width} * pixel_bytes(picture.format) + 1;
    for (std::int64_t y = 0; y < rows; y += job.piece_rows) {
      std::int64_t rest = std::min<std::int64_t>(job.piece_rows, rows - y) * line_bytes;
      for (; rest > 0; rest -= block_bytes)
        chunks_.push_back({0, static_cast<unsigned>(std::min(rest, block_bytes)), 0, 0});
    }
    kernels::Arguments& head = arguments_.head;
    head.height = rows;
    head.source[0] = {reinterpret_cast<unsigned char*>(address_of(picture.planes[0], 0, top)),
                      picture.planes[0].row_stride_bytes, 0};
    head.filter.png = {
        .row_bytes = line_bytes - 1,
        .pixel_bytes = pixel_bytes(picture.format),
        .swaps_bytes = sample_bytes(picture.format.sample) - 1,
        .has_row_above = top > 0,
        .piece_rows = static_cast<unsigned>(job.piece_rows),
        .piece_blocks = static_cast<int>(ceil_div(job.piece_rows * line_bytes, block_bytes)),
        .filtered = scratch_.allocate(std::ssize(chunks_) * block_bytes),
        .chunks = scratch_.allocate(chunk_table_bytes()),
        .codings =
            scratch_.allocate(std::ssize(chunks_) * std::int64_t{sizeof(kernels::PngCoding)})};
  }

  void encode() {
    void* const table = arguments_.head.filter.png.chunks;
    copy(table, chunks_.data(), chunk_table_bytes());
    launch(PngEntry::filter);
    launch(PngEntry::size);
    copy(chunks_.data(), table, chunk_table_bytes());
    synchronise(stream);

    constexpr int frame_bytes = 12;
    std::int64_t size_bytes = 0;
    for (kernels::PngChunk& chunk : chunks_) {
      chunk.offset = size_bytes;
      size_bytes += chunk.data_bytes + frame_bytes;
      job_.on_block(chunk.adler, chunk.filtered_bytes);
    }
    unsigned char* const encoded = scratch_.allocate(size_bytes);
    arguments_.head.target[0].data = encoded;
    driver_.check(driver_.cuMemsetD8Async(encoded, 0, size_bytes, stream), "clear memory");
    copy(table, chunks_.data(), chunk_table_bytes());
    launch(PngEntry::encode);
    launch(PngEntry::sum);
    download(encoded, size_bytes);
    scratch_.release();
  }

 private:
  static constexpr std::nullptr_t stream = nullptr;

  [[nodiscard]] std::int64_t chunk_table_bytes() const {
    return std::ssize(chunks_) * std::int64_t{sizeof(kernels::PngChunk)};
  }

  void copy(void* to, const void* from, std::int64_t size_bytes) const {
    driver_.check(driver_.cuMemcpyAsync(to, from, size_bytes, stream), "copy a PNG's chunks");
  }

  void launch(PngEntry entry) {
    constexpr int threads = math::deflate::block_segments;
    const std::int64_t blocks =
        entry == PngEntry::filter ? arguments_.head.height : std::ssize(chunks_);
    module_.launch(static_cast<std::size_t>(entry),
                   {blocks, 1, threads, sizeof(long long) * threads + sizeof(kernels::PngWork)},
                   stream, arguments_);
  }

  // Each part comes down while the one before is written.
  void download(const unsigned char* encoded, std::int64_t size_bytes) const {
    const std::int64_t part_bytes = std::min<std::int64_t>(size_bytes, download_bytes);
    job_.reserve(size_bytes);
    TransferSlotPool::Lease lease(gpu_.slots());
    const Staging room(lease.slot(0).down, 2 * part_bytes);
    Handle slot = lease.slot(0).stream.get();
    synchronise(stream);
    Bytes arrived;
    for (std::int64_t at = 0; at < size_bytes; at += part_bytes) {
      std::uint8_t* const part = room.data() + at % (2 * part_bytes);
      const auto count = static_cast<std::size_t>(std::min(part_bytes, size_bytes - at));
      driver_.check(driver_.cuMemcpyAsync(part, encoded + at, count, slot), "copy a PNG's chunks");
      if (!arrived.empty()) job_.write(arrived);
      synchronise(slot);
      arrived = {part, count};
    }
    job_.write(arrived);
  }

  const Driver& driver_ = driver();
  const PngJob& job_;
  Gpu& gpu_;
  const Module& module_;
  Scratch scratch_;
  std::vector<kernels::PngChunk> chunks_;
  kernels::LongArguments arguments_{};
};

}  // namespace

KernelSpec png_kernel() {
  return {.skeleton = &png_skeleton, .threads = math::deflate::block_segments};
}

void encode_png(const PngJob& job) {
  const View& picture = job.picture;
  Gpu& gpu = Gpu::get(locate(picture, "image").value());
  ContextScope scope(gpu.context());
  const std::int64_t row_bytes = std::int64_t{picture.width} * pixel_bytes(picture.format);
  const std::int64_t rows = round_up(ceil_div(job.batch_bytes, row_bytes), job.piece_rows);
  for (std::int64_t top = 0; top < picture.height; top += rows) {
    PngBatch(job, gpu, static_cast<std::int32_t>(top),
             static_cast<std::int32_t>(std::min(rows, picture.height - top)))
        .encode();
  }
  scope.leave();
}

}  // namespace pixfuse::detail::cuda
