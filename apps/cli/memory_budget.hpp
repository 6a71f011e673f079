#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include <pixfuse/io.hpp>

namespace cli {

/// What `--max-memory` was given, in bytes.
std::uint64_t parse_memory_size(const std::string& text);

/// The memory that files share while they are worked on.
class MemoryBudget {
 public:
  /// Without a limit, it is half of the machine's, and a file that needs more runs alone.
  explicit MemoryBudget(std::optional<std::uint64_t> limit_bytes);

  /// One file's part, which is given back when this is destroyed.
  class Share {
   public:
    explicit Share(MemoryBudget& budget) : budget_(budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    /// Waits for room, or throws if the limit has too little.
    void take(const pixfuse::MemoryNeed& need);

   private:
    MemoryBudget& budget_;
    std::uint64_t size_bytes_ = 0;
  };

 private:
  bool is_limit_;
  std::uint64_t total_bytes_;
  std::mutex queue_;  // Held while waiting, so that small files don't keep passing a large one.
  std::mutex mutex_;
  std::condition_variable given_back_;
  std::uint64_t used_bytes_ = 0;
};

}  // namespace cli
