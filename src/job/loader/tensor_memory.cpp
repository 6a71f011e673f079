#include "job/loader/tensor_memory.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "backend/cuda/runtime/image_pool.hpp"
#include "backend/cuda/runtime/memory.hpp"
#include "base/fail.hpp"
#include "base/pages.hpp"
#include "image/view.hpp"

namespace pixfuse {
namespace detail::io {

// Keeps a few released blocks, because faulting a new block in takes about as long as filling it.
class HostBlocks {
 public:
  struct Block {
    std::shared_ptr<void> memory;
    std::size_t size_bytes = 0;
  };

  Block take(std::size_t size_bytes) {
    {
      const std::lock_guard lock(mutex_);
      for (Block& block : free_) {
        if (block.size_bytes >= size_bytes && block.size_bytes / 2 <= size_bytes)
          return std::exchange(block, {});
      }
    }
    Block block{allocate_zeroed_pages(size_bytes), size_bytes};
    if (!block.memory) throw std::bad_alloc();
    return block;
  }

  // It never waits, since a forked child may have inherited the mutex locked.
  void give_back(Block block) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return;
    Block& smallest = *std::ranges::min_element(free_, {}, &Block::size_bytes);
    if (smallest.size_bytes <= block.size_bytes) std::swap(smallest, block);
  }

 private:
  std::mutex mutex_;
  std::array<Block, 3> free_;
};

namespace {

// The deleter of a tensor on a GPU.
struct GpuRelease {
  void operator()(void* /*address*/) {
    try {
      // After a reset the address may be someone else's.
      if (gpu->is_alive()) {
        const cuda::ContextScope scope(gpu->context());
        const cuda::BesideCaptures relaxed;
        memory.reset();
      }
    } catch (const std::exception&) {
      // The driver has shut down, or this is a forked child: the memory isn't ours to free.
    }
    if (memory) memory->abandon();
  }

  cuda::Gpu* gpu;
  std::shared_ptr<cuda::Scratch> memory;
};

std::size_t size_bytes_of(const Tensor& tensor) {
  const double size_bytes = static_cast<double>(tensor.count) * tensor.shape.width *
                            tensor.shape.height * pixel_bytes(tensor.shape.format);
  if (size_bytes > static_cast<double>(PTRDIFF_MAX / 2)) throw std::bad_alloc();
  return tensor.count * tensor.picture_bytes();
}

}  // namespace

TensorMemory::TensorMemory(cuda::Gpu* gpu, std::int64_t kept_bytes)
    : gpu_(gpu), kept_bytes_(kept_bytes), host_blocks_(std::make_shared<HostBlocks>()) {
  if (gpu_ == nullptr) return;
  const cuda::ContextScope scope(gpu_->context());
  gpu_->attached<cuda::ImagePool>().keep_more(kept_bytes_);
}

TensorMemory::~TensorMemory() {
  try {
    if (gpu_ == nullptr || !gpu_->is_alive()) return;
    const cuda::ContextScope scope(gpu_->context());
    gpu_->attached<cuda::ImagePool>().keep_more(-kept_bytes_);
  } catch (const std::exception&) {
    // The driver has shut down, and has taken the pool with it.
  }
}

Tensor TensorMemory::on_host(std::size_t count, const Shape& shape) const {
  Tensor tensor{.count = count, .shape = shape};
  HostBlocks::Block block = host_blocks_->take(size_bytes_of(tensor));
  void* const address = block.memory.get();
  tensor.data = {address,
                 [blocks = std::weak_ptr(host_blocks_), block = std::move(block)](void*) mutable {
                   if (const auto alive = blocks.lock()) alive->give_back(std::move(block));
                 }};
  return tensor;
}

Tensor TensorMemory::on_gpu(std::size_t count, const Shape& shape, cuda::Handle stream) const {
  Tensor tensor{.count = count, .shape = shape, .device = pixfuse::cuda(gpu_->index())};
  auto memory = std::make_shared<cuda::Scratch>(*gpu_, stream);
  void* const address = memory->allocate(static_cast<std::int64_t>(size_bytes_of(tensor)));
  tensor.data = {address, GpuRelease{gpu_, std::move(memory)}};
  return tensor;
}

void TensorMemory::release_on(const LoadedBatch& batch, cuda::Handle stream) {
  for (const Tensor* const tensor : {&batch.pictures, &batch.masks, &batch.valid}) {
    if (auto* const release = std::get_deleter<GpuRelease>(tensor->data))
      release->memory->move_to(stream);
  }
}

}  // namespace detail::io

std::size_t Tensor::picture_bytes() const {
  return std::size_t{1} * shape.width * shape.height * pixel_bytes(shape.format);
}

View Tensor::view(std::size_t index) const {
  if (index >= count)
    detail::fail(ErrorCode::invalid_argument, "the index is {}, but the tensor has {} pictures",
                 index, count);
  return detail::packed_view(static_cast<std::byte*>(data.get()) + index * picture_bytes(),
                             shape.width, shape.height, shape.format, shape.layout,
                             device.kind == Device::Kind::cuda ? Memory::cuda : Memory::host);
}

}  // namespace pixfuse
