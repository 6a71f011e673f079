#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include <pixfuse/io.hpp>

namespace pixfuse::detail {

/// The memory for pixels that a queue's running jobs share.
class MemoryBudget {
 public:
  /// Without a limit, the budget is half of the machine's memory, and a job that needs more runs
  /// alone. `limit_name` is what errors call the limit.
  MemoryBudget(std::optional<std::uint64_t> limit_bytes, std::string limit_name);

  /// One job's part of the budget, which is given back when this object is destroyed.
  class Share {
   public:
    explicit Share(MemoryBudget& budget) : budget_(budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { give_back(); }

    /// Waits until the budget has room for `need`, which replaces any earlier need. Throws if the
    /// need exceeds the limit.
    void take(const MemoryNeed& need);

   private:
    void give_back();

    MemoryBudget& budget_;
    std::uint64_t size_bytes_ = 0;
  };

 private:
  bool is_limit_;
  std::string limit_name_;
  std::uint64_t total_bytes_;
  std::mutex
      turn_;  // Held by the job that is waiting, so that small jobs can't starve a large one.
  std::mutex mutex_;
  std::condition_variable given_back_;
  std::uint64_t used_bytes_ = 0;
};

}  // namespace pixfuse::detail
