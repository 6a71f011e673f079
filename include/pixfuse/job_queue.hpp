#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <pixfuse/device.hpp>
#include <pixfuse/export.hpp>
#include <pixfuse/gpu_jpeg.hpp>
#include <pixfuse/io.hpp>

namespace pixfuse {

struct JobQueueOptions {
  /// The most threads that all jobs use together. 0 is one a core, or more if GPUs need them.
  int threads = 0;
  /// The memory for pixels that running jobs share. A job that needs more fails. Without a limit,
  /// they share half of the machine's memory, and a job that needs more runs alone.
  std::optional<std::uint64_t> max_memory_bytes = {};
  /// What that limit is called in the error of a job that exceeds it.
  std::string max_memory_name = "max_memory_bytes";
  Device device = {};
  /// Whether several jobs are spread over every usable GPU, when they use any.
  bool all_gpus = false;
  /// Whether to start a `GpuJpeg` on each GPU, for the jobs to use, with enough threads to fill its
  /// batches. `device` must be a GPU.
  bool gpu_jpeg = false;
  /// Whether to do likewise later, if `device` is automatic and the jobs that are left would keep
  /// the CPU for many seconds. The jobs go on while the GPUs start, and without them if that fails.
  /// It has no effect together with `max_memory_bytes`.
  bool gpu_jpeg_if_long = false;
};

/// A running job's share of the machine. The job passes these on in the options of its calls.
struct JobResources {
  int threads = 0;
  Device device = {};
  /// If it isn't null, the job should call its `run_file` or `load`.
  const GpuJpeg* jpeg = nullptr;
  /// For `LoadOptions::on_memory_need`. It waits until the memory is free, and the job holds that
  /// memory until it ends or states another need.
  std::function<void(const MemoryNeed&)> on_memory_need = {};
};

struct JobResult {
  enum class Status { done, failed, cancelled };

  std::size_t index = 0;  ///< The job's place in submission order, counted from 0.
  Status status = Status::done;
  std::exception_ptr error = {};  ///< What a failed job threw.
};

/// Runs many jobs at once, each typically the work on one file. It shares threads, memory and GPUs
/// among them, and returns their results in submission order.
///
/// A job that throws fails alone, unless the error is `device_unavailable`, which every job would
/// meet: that job fails, and the queue cancels the rest. Call the methods from one thread.
class PIXFUSE_API JobQueue {
 public:
  using Job = std::function<void(const JobResources&)>;

  /// `job_count` is the most jobs that will be submitted. If there are fewer jobs than threads,
  /// each job gets several threads.
  explicit JobQueue(std::size_t job_count, const JobQueueOptions& options = {});
  JobQueue(const JobQueue&) = delete;
  JobQueue& operator=(const JobQueue&) = delete;
  /// Cancels the jobs that haven't started, and waits for those that are running.
  ~JobQueue();

  /// Whether the queue wants another job. It holds a fixed number of jobs and results at most, so
  /// its memory doesn't depend on `job_count`; taking a result makes room. False once it has had
  /// `job_count` jobs, or has been cancelled.
  [[nodiscard]] bool has_room() const;
  /// Adds a job. Throws if the queue is full, or has had `job_count` jobs.
  void submit(Job job);
  /// The number of submitted jobs whose results haven't been taken.
  [[nodiscard]] std::size_t pending() const;

  /// Waits for the oldest pending job, and returns its result. Empty if no job is pending, or if
  /// the timeout passes first. If the system gave the queue no threads, this call runs the job.
  std::optional<JobResult> next(std::optional<std::chrono::milliseconds> timeout = {});
  /// The results that are ready but not yet taken, in submission order. They are for a caller that
  /// won't wait for an earlier job which is still running.
  [[nodiscard]] std::vector<JobResult> ready_results() const;

  /// Starts no more jobs. Running jobs go on, and the others end as `cancelled`.
  void cancel();

  /// Runs one job on the calling thread, with all of the options' threads, and lets its error
  /// pass. The queue's workers start only with the first `submit`, so a lone job needs none.
  void run_now(const Job& job);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace pixfuse
