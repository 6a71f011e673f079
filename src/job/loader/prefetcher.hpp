#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "job/loader/batch_maker.hpp"
#include "job/loader/epoch_order.hpp"

namespace pixfuse::detail::io {

/// Makes the batches of one epoch ahead of their consumer. Each of a few threads takes the next
/// batch, and has the thread pool help with it. Destroying it stops them.
class Prefetcher {
 public:
  struct Result {
    MadeBatch made;
    std::size_t end_position = 0;  ///< The position after the batch's last item.
    std::exception_ptr failure;
  };

  /// The data set, the pipeline and the options must outlive it.
  Prefetcher(const Dataset& dataset, const Pipeline& pipeline, const LoaderOptions& options,
             std::uint64_t epoch, std::size_t position);
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;
  ~Prefetcher() { stop(); }

  /// Whether every batch has been taken.
  [[nodiscard]] bool is_spent() const { return taken_ == batch_count_; }
  /// Returns the next batch, or nothing if that isn't ready in time. Call it only until it is
  /// spent.
  std::optional<Result> take(std::optional<std::chrono::steady_clock::time_point> deadline);

 private:
  void stop();
  void serve();
  /// Waits until another batch may be made, and returns its number, or nothing at the end.
  std::optional<std::size_t> claim();
  Result make(std::optional<BatchMaker>& maker, std::size_t number);
  MadeBatch make_range(BatchMaker& maker, std::size_t begin, std::size_t end);

  const Dataset& dataset_;
  const LoaderOptions& options_;
  ItemSettings settings_;
  EpochOrder order_;
  std::size_t first_position_;
  std::size_t batch_count_;
  std::size_t most_ahead_;
  int driver_count_;
  int threads_each_;
  TensorMemory tensors_;

  std::mutex reading_;  // Held while the data set is read.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> is_stopped_ = false;
  int running_ = 0;
  std::size_t claimed_ = 0;
  std::size_t taken_ = 0;
  std::vector<std::optional<Result>> ready_;  // A ring, by the batch's number.
};

}  // namespace pixfuse::detail::io
