#pragma once

#include <cstdint>
#include <functional>

namespace pixfuse::detail::cpu {

/// The cores that this process may run on.
int core_count();

/// Throws unless a caller may ask for this many threads.
void check_threads(int threads);

/// What a caller's number of threads stands for.
inline int thread_count(int threads) {
  return threads > 0 ? threads : core_count();
}

/// Calls `task` with each index below `count`, on the calling thread and up to `threads - 1`
/// others, with the default floating-point environment. Rethrows the first failure.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task);

}  // namespace pixfuse::detail::cpu
