#pragma once

#include <cstdint>
#include <vector>

#include "backend/cuda/batch/schedule_batch.hpp"
#include "backend/cuda/kernel_cache.hpp"

namespace pixfuse::detail::cuda {

/// A batch's launches, whose items' arguments and weights lie in the GPU's memory. The GPU's
/// context must be current.
class BatchLaunches {
 public:
  /// Loads the kernels, and uploads the arguments and weights through the transfer slot. With
  /// `in_turn`, each item has launches of its own, in order.
  BatchLaunches(const BatchSchedule& schedule, bool in_turn, Gpu& gpu, TransferSlot& slot,
                int threads, const Allocate& allocate);

  /// Launches the kernels, and makes no other call to the driver.
  void launch(Handle stream) const;

 private:
  struct Ready {
    const Module* kernel;
    std::size_t entry;
    Grid grid;
    kernels::Arguments::Filter::Batch items;
  };

  std::vector<Ready> ready_;
};

}  // namespace pixfuse::detail::cuda
