#include "backend/cuda/runtime/transfer_slots.hpp"

#include <algorithm>
#include <bit>
#include <exception>

namespace pixfuse::detail::cuda {

Owned create_stream() {
  Handle stream = nullptr;
  driver().check(driver().cuStreamCreate(&stream, stream_non_blocking), "create a stream");
  return {stream, [](Handle unused) { driver().cuStreamDestroy_v2(unused); }};
}

void* StagingBuffer::reserve(std::int64_t size_bytes) {
  if (size_bytes <= size_bytes_) return memory_.get();
  memory_ = {};
  size_bytes_ = 0;
  // Freeing pinned memory waits for the whole GPU, so it grows in few steps.
  const auto room = std::bit_ceil(static_cast<std::size_t>(size_bytes));
  const Driver& cu = driver();
  void* address = nullptr;
  const Result result = cu.cuMemAllocHost_v2(&address, room);
  if (result == error_out_of_memory) return nullptr;
  cu.check(result, "pin memory");
  memory_ = Owned(address, [](Handle unused) { driver().cuMemFreeHost(unused); });
  size_bytes_ = static_cast<std::int64_t>(room);
  return address;
}

TransferSlotPool::Lease::Lease(TransferSlotPool& pool) : pool_(pool) {
  std::unique_lock lock(pool.mutex_);
  pool.set_returned_.wait(lock, [&] {
    set_ = std::ranges::find(pool.is_lent_, false) - pool.is_lent_.begin();
    return set_ < sets;
  });
  pool.is_lent_[set_] = true;
}

TransferSlotPool::Lease::~Lease() {
  for (const TransferSlot& slot : pool_.sets_[set_]) {
    if (std::uncaught_exceptions() > 0 && slot.stream.get() != nullptr)
      driver_.cuStreamSynchronize(slot.stream.get());
  }
  const std::lock_guard lock(pool_.mutex_);
  pool_.is_lent_[set_] = false;
  pool_.set_returned_.notify_one();
}

TransferSlot& TransferSlotPool::Lease::slot(std::size_t number) {
  TransferSlot& slot = pool_.sets_[set_][number];
  if (slot.stream.get() == nullptr) slot.stream = create_stream();
  return slot;
}

}  // namespace pixfuse::detail::cuda
