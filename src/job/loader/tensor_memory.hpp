#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include <pixfuse/loader.hpp>

#include "backend/cuda/runtime/gpu.hpp"

namespace pixfuse::detail::io {

class HostBlocks;

/// Allocates the tensors of a loader's batches, and uses their memory again once they are released.
/// Tensors may outlive it, and any number of threads may share it.
class TensorMemory {
 public:
  /// With a GPU, that GPU's pool keeps up to `kept_bytes` more of free memory for as long as this
  /// object lasts.
  TensorMemory(cuda::Gpu* gpu, std::int64_t kept_bytes);
  TensorMemory(const TensorMemory&) = delete;
  TensorMemory& operator=(const TensorMemory&) = delete;
  ~TensorMemory();

  /// These two leave the pixels uninitialised.
  [[nodiscard]] Tensor on_host(std::size_t count, const Shape& shape) const;
  /// The memory is ready for work on `stream`. The GPU's context must be current.
  [[nodiscard]] Tensor on_gpu(std::size_t count, const Shape& shape, cuda::Handle stream) const;

  /// Has a batch on a GPU released in the order of `stream`, in place of the stream that made it.
  /// That stream's work on the batch must have finished.
  static void release_on(const LoadedBatch& batch, cuda::Handle stream);

 private:
  cuda::Gpu* gpu_;
  std::int64_t kept_bytes_;
  std::shared_ptr<HostBlocks> host_blocks_;
};

}  // namespace pixfuse::detail::io
