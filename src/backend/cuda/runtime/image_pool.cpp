#include "backend/cuda/runtime/image_pool.hpp"

#include <fmt/format.h>

#include "backend/cuda/runtime/memory.hpp"
#include "backend/cuda/runtime/phases.hpp"
#include "base/integers.hpp"

namespace pixfuse::detail::cuda {

namespace {

constexpr std::int64_t most_shared_bytes = 8 << 20;
// Less than this isn't worth waiting for the GPU.
constexpr std::int64_t least_freed_bytes = 16 << 20;
constexpr std::int64_t most_retired_bytes = std::int64_t{1} << 30;
constexpr std::int64_t image_alignment = 256;

}  // namespace

std::vector<std::shared_ptr<void>> ImagePool::allocate(std::span<const std::int64_t> sizes_bytes) {
  std::vector<std::shared_ptr<void>> images;
  images.reserve(sizes_bytes.size());
  if (const std::lock_guard lock(mutex_); retired_bytes_ >= least_freed_bytes) free_retired();
  while (images.size() < sizes_bytes.size()) {
    const std::span rest = sizes_bytes.subspan(images.size());
    std::size_t count = 0;
    std::int64_t block_bytes = 0;
    do {
      block_bytes += round_up(rest[count++], image_alignment);
    } while (count < rest.size() && block_bytes + rest[count] <= most_shared_bytes);
    const std::shared_ptr<void> block = allocate_block(block_bytes);
    auto* next = static_cast<unsigned char*>(block.get());
    for (const std::int64_t size_bytes : rest.first(count))
      images.emplace_back(block, std::exchange(next, next + round_up(size_bytes, image_alignment)));
  }
  if (const std::lock_guard lock(mutex_); gpu_.pool() != nullptr)
    keep_in_pool(gpu_.pool(), held_bytes_);
  synchronise(per_thread_stream());
  return images;
}

void ImagePool::keep_more(std::int64_t size_bytes) {
  const std::lock_guard lock(mutex_);
  if (gpu_.pool() != nullptr) keep_in_pool(gpu_.pool(), held_bytes_ + size_bytes);
  held_bytes_ += size_bytes;
}

std::shared_ptr<void> ImagePool::allocate_block(std::int64_t size_bytes) {
  if (gpu_.pool() == nullptr) return allocate_zeroed(gpu_.index(), size_bytes);
  const Driver& cu = driver();
  Block block{nullptr, size_bytes};
  const Result result =
      cu.cuMemAllocFromPoolAsync(&block.address, size_bytes, gpu_.pool(), per_thread_stream());
  if (result != success) cu.check(result, fmt::format("allocate {} bytes", size_bytes));
  {
    const std::lock_guard lock(mutex_);
    held_bytes_ += size_bytes;
  }
  return {block.address, [this, block](void* /*address*/) { retire(block); }};
}

void ImagePool::retire(Block block) {
  try {
    driver();  // Throws in a forked child, where the mutex may be locked for good.
    const std::lock_guard lock(mutex_);
    retired_.push_back(block);
    retired_bytes_ += block.size_bytes;
    // After a reset the pool, and all its memory, is gone.
    if (retired_bytes_ <= most_retired_bytes || !gpu_.is_alive()) return;
    const ContextScope scope(gpu_.context());
    free_retired();
    keep_in_pool(gpu_.pool(), held_bytes_);
    synchronise(per_thread_stream());
  } catch (const std::exception&) {
    // The driver has shut down, or this is a forked child: the memory isn't ours to free.
  }
}

void ImagePool::free_retired() {
  const Driver& cu = driver();
  cu.check(cu.cuCtxSynchronize(), "finish its work");
  for (; !retired_.empty(); retired_.pop_back()) {
    cu.check(cu.cuMemFreeAsync(retired_.back().address, per_thread_stream()), "free memory");
    retired_bytes_ -= retired_.back().size_bytes;
    held_bytes_ -= retired_.back().size_bytes;
  }
}

}  // namespace pixfuse::detail::cuda
