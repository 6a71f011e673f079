#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>

namespace pixfuse::detail {

/// The number of cores that this process may run on.
int core_count();

/// Throws unless `threads` is a valid value for a `threads` option.
void check_threads(int threads);

/// Turns a `threads` option into a number of threads; 0 means one for each core.
inline int thread_count(int threads) {
  return threads > 0 ? threads : core_count();
}

/// Locks a mutex, spinning for a moment before it sleeps. Use it for a mutex that is held for less
/// time than it takes to sleep and wake.
std::unique_lock<std::mutex> lock_briefly(std::mutex& mutex);

/// Calls `task` with each index below `count`, on the calling thread and up to `threads - 1`
/// others, with the default floating-point environment. Rethrows the first failure.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task);

/// Works like `parallel_for`, but calls `task(begin, end)` on ranges of `grain` indices; the last
/// may be shorter. If several ranges fail, it rethrows the failure of the earliest.
void parallel_ranges(std::size_t count, std::size_t grain, int threads,
                     const std::function<void(std::size_t, std::size_t)>& task);

/// While it lasts, says that the calling thread is one of so many that each hold one of the pool's
/// threads, and often wait in it. A loop that this thread starts then adds threads to the pool, up
/// to two for each core, where it would otherwise find none free.
class SharedPool {
 public:
  explicit SharedPool(int threads);
  SharedPool(const SharedPool&) = delete;
  SharedPool& operator=(const SharedPool&) = delete;
  ~SharedPool();

 private:
  int before_;
};

}  // namespace pixfuse::detail
