#include "job/queue/memory_budget.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/fail.hpp"
#include "base/process.hpp"

namespace pixfuse::detail {

MemoryBudget::MemoryBudget(std::optional<std::uint64_t> limit_bytes, std::string limit_name)
    : is_limit_(limit_bytes.has_value()),
      limit_name_(std::move(limit_name)),
      total_bytes_(limit_bytes ? *limit_bytes : allowed_memory_bytes() / 2) {}

void MemoryBudget::Share::take(const MemoryNeed& need) {
  const std::uint64_t total = budget_.total_bytes_;
  if (budget_.is_limit_ && need.size_bytes > total) {
    constexpr double mebibyte = 1 << 20;
    fail(ErrorCode::limit_exceeded, "it needs about {:.0f}M, and {} is {:g}M; {}",
         std::ceil(static_cast<double>(need.size_bytes) / mebibyte), budget_.limit_name_,
         static_cast<double>(total) / mebibyte,
         need.reason.empty() ? "each thread holds a strip of rows" : need.reason);
  }
  // Jobs that held memory while they waited for more could wait for each other for ever.
  give_back();
  const std::uint64_t wanted = std::min(need.size_bytes, total);
  const std::lock_guard turn(budget_.turn_);
  std::unique_lock lock(budget_.mutex_);
  budget_.given_back_.wait(lock, [&] { return wanted <= total - budget_.used_bytes_; });
  budget_.used_bytes_ += size_bytes_ = wanted;
}

void MemoryBudget::Share::give_back() {
  if (size_bytes_ == 0) return;
  const std::lock_guard lock(budget_.mutex_);
  budget_.used_bytes_ -= std::exchange(size_bytes_, 0);
  budget_.given_back_.notify_one();
}

}  // namespace pixfuse::detail
