#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "job/gpu/gpu_task.hpp"

namespace pixfuse::detail::io {

/// Gathers the tasks that many threads bring to one GPU into batches. A thread that finds a free
/// stream takes the waiting tasks, its own first, and runs them while their threads sleep. Several
/// batches run at once, so that one's copies and host work overlap another's kernels.
class GpuBatcher {
 public:
  /// While it lives, a job that the GPU could have done runs on the CPU instead.
  class Relief {
   public:
    explicit Relief(std::atomic<int>& count) : count_(count) { ++count_; }
    Relief(const Relief&) = delete;
    Relief& operator=(const Relief&) = delete;
    ~Relief() { --count_; }

   private:
    std::atomic<int>& count_;
  };

  explicit GpuBatcher(cuda::Gpu& gpu) : gpu_(gpu) {}

  [[nodiscard]] cuda::Gpu& gpu() const { return gpu_; }

  /// Returns once the task has its result.
  void run(GpuTask& task);

  /// Sets `relief`, and returns true, if so many tasks are waiting that the CPU should do the next
  /// job. Most cores are kept for feeding the GPU.
  bool asks_for_relief(std::optional<Relief>& relief);

 private:
  struct Waiter {
    GpuTask& task;
    std::condition_variable woken = {};
    std::optional<std::size_t> stream = {};  ///< Set when this thread is to run the next batch.
    bool has_ended = false;
  };

  void lead_batch(Waiter& leader, std::unique_lock<std::mutex>& lock);

  static constexpr std::size_t stream_count = 4;

  cuda::Gpu& gpu_;
  std::mutex mutex_;
  std::deque<Waiter*> waiting_;  // Empty whenever a stream is free.
  std::array<bool, stream_count> is_taken_ = {};
  std::array<cuda::Owned, stream_count> streams_;  // Each is created on first use.
  std::atomic<int> reliefs_ = 0;
};

}  // namespace pixfuse::detail::io
