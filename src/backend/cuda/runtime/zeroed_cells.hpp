#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "backend/cuda/runtime/driver.hpp"

namespace pixfuse::detail::cuda {

/// Zeroed memory that is kept for each of a GPU's streams. The kernels that use it leave it zero,
/// and a stream runs them one at a time.
class ZeroedCells {
 public:
  /// Returns the stream's zeroed memory, or null if the caller must clear memory of its own: when
  /// it needs more than is kept, when the stream is capturing a graph, and when the driver can't
  /// tell a new stream from a destroyed one.
  void* find(Handle pool, Handle stream, std::int64_t size_bytes);
  /// Frees every stream's memory. Call it after a reset, which doesn't free a pool's memory.
  void free_all();

 private:
  std::mutex mutex_;
  std::map<unsigned long long, void*> by_stream_;
};

}  // namespace pixfuse::detail::cuda
