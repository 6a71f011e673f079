#include "backend/cuda/runtime/zeroed_cells.hpp"

namespace pixfuse::detail::cuda {
namespace {

constexpr std::int64_t kept_bytes = 9 << 10;  // Enough for the histogram of four 8-bit channels.
constexpr std::size_t most_streams = 256;

}  // namespace

void* ZeroedCells::find(Handle pool, Handle stream, std::int64_t size_bytes) {
  const Driver& cu = driver();
  if (size_bytes > kept_bytes || pool == nullptr || cu.cuStreamGetId == nullptr) return nullptr;
  if (cu.is_capturing(stream)) return nullptr;
  unsigned long long id = 0;
  cu.check(cu.cuStreamGetId(stream, &id), "identify the stream");

  const std::lock_guard lock(mutex_);
  if (const auto found = by_stream_.find(id); found != by_stream_.end()) return found->second;
  if (by_stream_.size() == most_streams) return nullptr;
  void* cells = nullptr;
  cu.check(cu.cuMemAllocFromPoolAsync(&cells, kept_bytes, pool, stream), "allocate memory");
  if (const Result result = cu.cuMemsetD8Async(cells, 0, kept_bytes, stream); result != success) {
    cu.cuMemFreeAsync(cells, stream);
    cu.check(result, "clear memory");
  }
  return by_stream_[id] = cells;
}

void ZeroedCells::free_all() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, cells] : by_stream_) driver().cuMemFree_v2(cells);
  by_stream_.clear();
}

}  // namespace pixfuse::detail::cuda
