#pragma once

// Batches whose views all lie in one GPU's memory.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/cuda/batch/batch_launches.hpp"
#include "backend/cuda/executor.hpp"

namespace pixfuse::detail::cuda {

/// The request names the GPU. `in_turn` says that each item must follow the one before.
void run_batch(std::span<const Binding> items, bool in_turn, const Request& request);

/// Owns all that its runs need, but the caller's views.
class KeptBatch {
 public:
  KeptBatch(std::span<const Binding> items, bool in_turn, int gpu, int threads);

  /// Waits unless it has a stream.
  void run(std::optional<void*> stream) const;

 private:
  Gpu& gpu_;
  std::vector<std::shared_ptr<const void>> kept_;  // Memory, and the plans that have tables there.
  std::optional<BatchLaunches> launches_;
};

}  // namespace pixfuse::detail::cuda
