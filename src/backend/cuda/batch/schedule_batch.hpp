#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "backend/cuda/runtime/gpu.hpp"
#include "backend/cuda/runtime/memory.hpp"
#include "backend/cuda/schedule.hpp"
#include "ir/binding.hpp"

namespace pixfuse::detail::cuda {

/// Gives device memory that lasts as long as the work does.
using Allocate = std::function<unsigned char*(std::int64_t size_bytes)>;

/// The launches of each item of a batch, brought to as few kernels as can be. They are packed
/// together, since one thread goes on to read what many have written.
class BatchSchedule {
 public:
  struct ItemLaunch {
    std::size_t item;
    std::size_t pass;
    std::size_t place;         ///< Among those of its pass.
    const KernelSpec* kernel;  ///< One address for equal kernels.
    std::size_t entry;
    int threads;
    int layers;
    std::int64_t blocks;
    std::int64_t shared_bytes;
    std::int64_t zeroed_bytes;
    std::array<std::span<const std::int32_t>, 2> tables;
    /// Where its `Arguments` lie among the share's bytes. They lack the cells, tables and blocks.
    std::size_t offset;
    std::size_t size_bytes;
  };

  /// Those of a few neighbouring items, which one thread scheduled.
  struct Share {
    std::vector<ItemLaunch> launches;
    std::vector<std::byte> arguments;
    std::int64_t scratch_bytes = 0;
  };

  /// The views are the GPU's memory. The items must outlive it.
  BatchSchedule(std::span<const Binding> items, const Gpu& gpu, int threads,
                const Allocate& allocate);

  [[nodiscard]] const std::vector<Share>& shares() const { return shares_; }

 private:
  /// Share `i`'s scratch memory starts at `scratch[i]`; without any, nothing may be launched.
  void schedule_all(std::span<const std::uintptr_t> scratch);
  void schedule_item(std::size_t item, Scratch& memory, Share& share);
  const KernelSpec* unique(std::size_t pass, KernelSpec& kernel, const Share& share);
  /// Whether the kernels of some pass differ in what they assume, so that it now assumes less.
  bool weaken_assumptions();

  std::span<const Binding> items_;
  const Gpu& gpu_;
  int threads_;
  std::vector<Share> shares_;
  std::vector<Batching> assumptions_;  // For each pass.
  std::mutex mutex_;
  std::list<std::pair<std::size_t, KernelSpec>> kernels_;  // Each with the number of its pass.
};

}  // namespace pixfuse::detail::cuda
