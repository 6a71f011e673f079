#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "backend/cuda/runtime/owned.hpp"
#include "job/loader/item_job.hpp"
#include "job/loader/tensor_memory.hpp"
#include "job/queue/memory_budget.hpp"

namespace pixfuse::detail::io {

/// The records of one batch. Those past `own_count` are there only to be mixed into others.
struct BatchRequest {
  std::span<const Record> records;
  std::span<const std::size_t> indices;  ///< Each record's index in the data set.
  std::size_t own_count;
  std::span<const std::size_t> partners =
      {};  ///< If items are mixed, the place of each one's partner.
};

struct BadItem {
  SkippedItem description;
  Error error;  ///< Its message starts with the item's name.
};

struct MadeBatch {
  LoadedBatch batch;  ///< It has no items if all are bad.
  std::vector<BadItem> bad;
};

/// Makes batches, one at a time. On a GPU it has a stream of its own.
class BatchMaker {
 public:
  /// `memory_bytes` bounds what it works on at once. Setting `is_stopped` makes it hurry to an end,
  /// with a batch that is of no use.
  BatchMaker(const ItemSettings& settings, const TensorMemory& tensors, int threads,
             std::uint64_t memory_bytes, const std::atomic<bool>& is_stopped);
  BatchMaker(const BatchMaker&) = delete;
  BatchMaker& operator=(const BatchMaker&) = delete;
  ~BatchMaker();

  /// Returns a batch whose work has all finished.
  MadeBatch make(const BatchRequest& request);

 private:
  MadeBatch make_on_device(const BatchRequest& request);
  void run_on_cpu();
  void run_on_gpu();
  /// Opens the jobs from `first` until the memory is spent, and returns the end of those now open.
  std::size_t open_part(std::size_t first);
  void decode_part(std::span<const std::size_t> part, std::span<const View> inputs);
  /// Checks a job's result against the others', and allocates the tensors for the first.
  void admit(const ItemJob& job);
  void follow(std::size_t place);
  /// Closes the gaps that bad items have left in a tensor.
  void keep_only(Tensor& tensor, std::span<const std::size_t> places) const;
  void mix(const BatchRequest& request, std::span<const std::size_t> good);
  void upload(Tensor& tensor) const;

  const ItemSettings& settings_;
  const TensorMemory& tensors_;
  int threads_;
  std::uint64_t memory_bytes_;
  const std::atomic<bool>& is_stopped_;
  cuda::Gpu* gpu_ = nullptr;
  cuda::Owned stream_;
  FileArena arena_;
  MemoryBudget budget_;

  // The batch that is being made.
  std::deque<ItemJob> jobs_;
  std::mutex admission_;
  const ItemJob* first_admitted_ = nullptr;
  LoadedBatch batch_;
};

/// Throws unless the options are valid, and the pipeline can serve a loader with them.
void check_loading(const Pipeline& pipeline, const LoaderOptions& options);

/// The GPU that the options name, or null.
cuda::Gpu* gpu_of(const LoaderOptions& options);

}  // namespace pixfuse::detail::io
