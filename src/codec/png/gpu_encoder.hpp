#pragma once

#include <cstdint>
#include <functional>

#include <pixfuse/view.hpp>

#include "backend/cuda/kernel_spec.hpp"
#include "base/bytes.hpp"

namespace pixfuse::detail::cuda {

struct PngJob {
  View picture;             ///< On a GPU: dense, interleaved and in the file's format.
  std::int32_t piece_rows;  ///< No deflate block has rows of two pieces.
  /// Takes the Adler-32 and the size of each block's filtered bytes, in order.
  std::function<void(std::uint32_t adler, std::size_t size_bytes)> on_block;
  /// Takes an IDAT chunk for each block, in order and cut anywhere.
  std::function<void(Bytes)> write;
  std::int64_t batch_bytes = 64 << 20;
  /// Hears that so many more bytes are coming.
  std::function<void(std::size_t size_bytes)> reserve = [](std::size_t) {};
};

/// Filters and deflates a picture where it lies, after the null stream's earlier work.
void encode_png(const PngJob& job);

KernelSpec png_kernel();

}  // namespace pixfuse::detail::cuda
