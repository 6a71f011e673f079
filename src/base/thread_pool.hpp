#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>

namespace pixfuse::detail {

/// The cores that this process may run on.
int core_count();

/// Throws unless a caller may ask for this many threads.
void check_threads(int threads);

/// What a caller's number of threads stands for.
inline int thread_count(int threads) {
  return threads > 0 ? threads : core_count();
}

/// For a mutex that is held for less time than it takes to sleep and wake.
std::unique_lock<std::mutex> lock_briefly(std::mutex& mutex);

/// Calls `task` with each index below `count`, on the calling thread and up to `threads - 1`
/// others, with the default floating-point environment. Rethrows the first failure.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task);

/// The same with ranges of about `grain` indices, given as the first and the one past the last. Of
/// several failures, it rethrows that of the earliest range.
void parallel_ranges(std::size_t count, std::size_t grain, int threads,
                     const std::function<void(std::size_t, std::size_t)>& task);

}  // namespace pixfuse::detail
