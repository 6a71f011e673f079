#include "job/gpu/gpu_batcher.hpp"

#include <algorithm>

#include "base/thread_pool.hpp"

namespace pixfuse::detail::io {

namespace {

// The device memory for one batch's pictures, unless one task needs more.
constexpr std::uint64_t most_batch_bytes = 192 << 20;
constexpr std::size_t most_batch_tasks = 256;
constexpr std::size_t least_tasks_for_relief = 64;

}  // namespace

void GpuBatcher::run(GpuTask& task) {
  Waiter own{task};
  std::unique_lock lock = lock_briefly(mutex_);
  const std::size_t free = std::ranges::find(is_taken_, false) - is_taken_.begin();
  if (free < is_taken_.size()) {
    is_taken_.at(free) = true;
    own.stream = free;
  } else {
    waiting_.push_back(&own);
    own.woken.wait(lock, [&] { return own.has_ended || own.stream; });
  }
  if (own.stream) lead_batch(own, lock);
}

// Nothing here may throw, since other threads wait for this one.
void GpuBatcher::lead_batch(Waiter& leader, std::unique_lock<std::mutex>& lock) {
  const std::size_t stream = leader.stream.value_or(0);
  std::array<Waiter*, most_batch_tasks> members{&leader};
  std::array<GpuTask*, most_batch_tasks> tasks{&leader.task};
  std::size_t count = 1;
  for (std::uint64_t size_bytes = leader.task.size_bytes; !waiting_.empty(); waiting_.pop_front()) {
    size_bytes += waiting_.front()->task.size_bytes;
    if (count == most_batch_tasks || size_bytes > most_batch_bytes) break;
    members.at(count) = waiting_.front();
    tasks.at(count++) = &waiting_.front()->task;
  }
  lock.unlock();
  run_tasks(std::span(tasks).first(count), gpu_, streams_.at(stream));
  lock.lock();
  if (waiting_.empty()) {
    is_taken_.at(stream) = false;
  } else {
    waiting_.front()->stream = stream;
    waiting_.front()->woken.notify_one();
    waiting_.pop_front();
  }
  for (Waiter* const member : std::span(members).first(count)) {
    member->has_ended = true;
    member->woken.notify_one();
  }
}

bool GpuBatcher::asks_for_relief(std::optional<Relief>& relief) {
  const std::unique_lock lock = lock_briefly(mutex_);
  if (waiting_.size() < least_tasks_for_relief || 2 * reliefs_ >= core_count()) return false;
  relief.emplace(reliefs_);
  return true;
}

}  // namespace pixfuse::detail::io
