#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "backend/cuda/runtime/driver.hpp"
#include "backend/cuda/runtime/owned.hpp"

namespace pixfuse::detail::cuda {

/// Creates a stream in the current context that doesn't synchronise with the null stream.
Owned create_stream();

/// Pinned memory that is kept between runs, since pinning takes longer than copying.
class StagingBuffer {
 public:
  /// Larger copies go through ordinary memory, since pinned memory can't be paged out.
  static constexpr std::int64_t most_bytes = 16 << 20;

  /// Returns at least this much pinned memory, or null if the host won't pin so much. No copy may
  /// be using the buffer.
  void* reserve(std::int64_t size_bytes);

 private:
  Owned memory_;
  std::int64_t size_bytes_ = 0;
};

/// What one strip needs on its way to the GPU and back.
struct TransferSlot {
  Owned stream;
  StagingBuffer up;
  StagingBuffer down;
};

/// A GPU's sets of transfer slots. They are few, since all share one bus, and further callers wait
/// their turn.
class TransferSlotPool {
 public:
  /// Four strips can be in flight: in the host's copy, the upload, the kernels and the download.
  using Slots = std::array<TransferSlot, 4>;

  /// Lends a set of slots to one caller. The GPU's context must be current.
  class Lease {
   public:
    explicit Lease(TransferSlotPool& pool);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    /// After a failure it waits for the slots, so that no copy outlives the caller's memory.
    ~Lease();

    /// Returns a slot, whose stream is created on first use.
    TransferSlot& slot(std::size_t number);

   private:
    const Driver& driver_ = driver();
    TransferSlotPool& pool_;
    std::size_t set_ = 0;
  };

 private:
  static constexpr std::size_t sets = 4;

  std::mutex mutex_;
  std::condition_variable set_returned_;
  std::array<Slots, sets> sets_;
  std::array<bool, sets> is_lent_ = {};
};

}  // namespace pixfuse::detail::cuda
