#pragma once

// Batches whose views all lie in one GPU's memory.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/cuda/batch/batch_launches.hpp"
#include "backend/cuda/executor.hpp"

namespace pixfuse::detail::cuda {

/// Runs the items on the GPU that the request names. With `in_turn`, each item starts only when the
/// one before it has finished.
void run_batch(std::span<const Binding> items, bool in_turn, const Request& request);

/// A batch that is scheduled once and can be run many times. It owns everything that its runs need,
/// except the caller's views.
class KeptBatch {
 public:
  KeptBatch(std::span<const Binding> items, bool in_turn, int gpu, int threads);

  /// Queues the batch on `stream`. Without a stream, it runs the batch and waits for it.
  void run(std::optional<void*> stream) const;

 private:
  Gpu& gpu_;
  // Keeps alive the batch's device memory, and the plans whose constants have device copies.
  std::vector<std::shared_ptr<const void>> kept_;
  std::optional<BatchLaunches> launches_;
};

}  // namespace pixfuse::detail::cuda
