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
  /// Null if the caller must clear memory of its own: when it needs much, when the stream's work is
  /// being captured to run elsewhere, and when the driver can't tell a new stream from a dead one.
  void* find(Handle pool, Handle stream, std::int64_t size_bytes);
  /// For after a reset, which spares a pool's memory.
  void free_all();

 private:
  std::mutex mutex_;
  std::map<unsigned long long, void*> by_stream_;
};

}  // namespace pixfuse::detail::cuda
