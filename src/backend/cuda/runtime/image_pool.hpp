#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "backend/cuda/runtime/gpu.hpp"

namespace pixfuse::detail::cuda {

/// Device memory for many images at once, from the GPU's pool. The driver's ordinary allocations
/// take longer than decoding a small picture does.
///
/// Any stream may still be using an image when its owner lets go of it. So its memory is only set
/// aside then, and a later allocation waits once for all of the GPU's work, and frees it.
class ImagePool {
 public:
  explicit ImagePool(Gpu& gpu) : gpu_(gpu) {}

  /// Returns uninitialised memory of each size, which any stream may use. Small images share a
  /// block of a few megabytes, which lasts as long as any of them. The GPU's context must be
  /// current.
  std::vector<std::shared_ptr<void>> allocate(std::span<const std::int64_t> sizes_bytes);

  /// Lets the pool keep so many more bytes of free memory, or fewer if the number is negative. The
  /// GPU's context must be current.
  void keep_more(std::int64_t size_bytes);

 private:
  struct Block {
    void* address;
    std::int64_t size_bytes;
  };

  std::shared_ptr<void> allocate_block(std::int64_t size_bytes);
  void retire(Block block);
  /// `mutex_` must be held, and the GPU's context be current.
  void free_retired();

  Gpu& gpu_;
  std::mutex mutex_;
  std::vector<Block> retired_;
  std::int64_t retired_bytes_ = 0;
  std::int64_t held_bytes_ = 0;  // The bytes of all blocks, retired too, and those of `keep_more`.
};

}  // namespace pixfuse::detail::cuda
