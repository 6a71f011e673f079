#include <pixfuse/job_queue.hpp>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/fail.hpp"
#include "base/log.hpp"
#include "base/thread_pool.hpp"
#include "job/queue/device_slots.hpp"
#include "job/queue/memory_budget.hpp"

namespace pixfuse {
namespace {

// How far the workers may run ahead of the oldest result that hasn't been taken. One large file can
// take as long as hundreds of small ones, and the other workers shouldn't stop for it.
constexpr std::size_t entries_per_worker = 1024;
// Beyond this many, more workers allow no more entries, so that the entries' memory stays small.
constexpr int most_counted_workers = 8;

// Starting a GPU and compiling its kernels can take several seconds, and ending it a part of one.
constexpr double least_seconds_for_gpu = 6;
// How long the jobs are timed before what is left of them is estimated.
constexpr double least_timed_seconds = 0.1;

int total_threads(const JobQueueOptions& options, std::size_t slot_count) {
  detail::check_threads(options.threads);
  if (options.threads > 0) return options.threads;
  return options.gpu_jpeg ? detail::workers_for_gpus(slot_count) : detail::core_count();
}

}  // namespace

class JobQueue::State {
 public:
  State(std::size_t job_count, const JobQueueOptions& options)
      : job_count_(job_count),
        slots_(detail::device_slots(options, job_count)),
        asked_threads_(options.threads),
        threads_(total_threads(options, slots_.size())),
        worker_count_(static_cast<int>(std::min<std::size_t>(threads_, job_count))),
        budget_(options.max_memory_bytes, options.max_memory_name) {
    // A job that a GPU declines holds its picture whole, and so could fail under a limit that its
    // strips meet.
    if (options.gpu_jpeg_if_long && options.device.kind == Device::Kind::automatic &&
        !options.max_memory_bytes)
      helper_options_ = options;
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    cancel();
    if (starter_.joinable()) starter_.join();
  }

  bool has_room() {
    const std::lock_guard lock(mutex_);
    return !is_cancelled_ && !is_full();
  }

  void submit(Job job) {
    if (!job) detail::fail(ErrorCode::invalid_argument, "the job is an empty function");
    std::unique_lock lock(mutex_);
    if (is_full()) {
      detail::fail(ErrorCode::invalid_argument,
                   "the queue has no room: {} of its {} jobs were submitted, and {} are pending; "
                   "submit a job only while has_room() is true",
                   submitted(), job_count_, entries_.size());
    }
    if (submitted() == 0) {
      start_ = std::chrono::steady_clock::now();
      start_workers(worker_count_);
    }
    entries_.push_back({std::move(job)});
    if (is_cancelled_) cancel_unstarted();
    lock.unlock();
    job_submitted_.notify_one();
  }

  std::size_t pending() {
    const std::lock_guard lock(mutex_);
    return entries_.size();
  }

  std::optional<JobResult> next(std::optional<std::chrono::milliseconds> timeout) {
    std::unique_lock lock(mutex_);
    if (entries_.empty()) return std::nullopt;
    const auto is_ready = [&] { return entries_.front().result.has_value(); };
    if (workers_.empty() && !is_ready()) run_next_job(lock, 1, slots_[0]);
    if (!timeout) {
      oldest_ended_.wait(lock, is_ready);
    } else if (!oldest_ended_.wait_for(lock, *timeout, is_ready)) {
      return std::nullopt;
    }
    std::optional<JobResult> result = std::move(entries_.front().result);
    entries_.pop_front();
    ++taken_;
    return result;
  }

  std::vector<JobResult> ready_results() {
    const std::lock_guard lock(mutex_);
    std::vector<JobResult> results;
    for (const Entry& entry : entries_) {
      if (entry.result) results.push_back(*entry.result);
    }
    return results;
  }

  void cancel() {
    const std::lock_guard lock(mutex_);
    cancel_unstarted();
  }

  void run_now(const Job& job) { run(job, asked_threads_, slots_[0]); }

 private:
  struct Entry {
    Job job;
    std::optional<JobResult> result = {};
  };

  [[nodiscard]] std::size_t submitted() const { return taken_ + entries_.size(); }

  [[nodiscard]] bool is_full() const {
    return submitted() == job_count_ ||
           entries_.size() == entries_per_worker * std::min(worker_count_, most_counted_workers);
  }

  void start_workers(int count) {
    try {
      for (int i = static_cast<int>(workers_.size()); i < count; ++i) {
        // The first workers' shares differ by one at most, and add up to `threads_`.
        const int share = i < worker_count_ ? (threads_ + i) / worker_count_ : 1;
        workers_.emplace_back([this, i, share] { serve(i, share); });
      }
    } catch (const std::system_error&) {
      // The system has no more threads to give. The workers that started do all the jobs.
    }
  }

  void serve(int worker, int threads) {
    std::unique_lock lock(mutex_);
    while (true) {
      job_submitted_.wait(lock, [&] { return is_cancelled_ || started_ < submitted(); });
      if (is_cancelled_) return;
      const std::vector<detail::DeviceSlot>& slots = helpers_.empty() ? slots_ : helpers_;
      run_next_job(lock, threads, slots[worker % slots.size()]);
      ++ended_;
      if (helper_options_ && is_long()) start_helpers();
    }
  }

  // Whether the jobs that haven't started would take long enough to pay for a GPU.
  [[nodiscard]] bool is_long() const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    return !is_cancelled_ && elapsed.count() >= least_timed_seconds &&
           ended_ >= std::size_t{2} * worker_count_ &&
           elapsed.count() * static_cast<double>(job_count_ - started_) >=
               least_seconds_for_gpu * static_cast<double>(ended_);
  }

  // Starts the GPUs on a thread of its own. If anything fails, the CPU goes on alone.
  void start_helpers() {
    const auto start = [this](const JobQueueOptions& options) {
      try {
        std::vector<detail::DeviceSlot> slots = detail::helping_slots(options);
        const std::lock_guard lock(mutex_);
        if (is_cancelled_ || slots.empty()) return;
        helpers_ = std::move(slots);
        if (asked_threads_ == 0) start_workers(detail::workers_for_gpus(helpers_.size()));
      } catch (const std::exception& error) {
        detail::log(detail::LogLevel::info, error.what());
      }
    };
    try {
      starter_ = std::thread(start, *std::exchange(helper_options_, std::nullopt));
    } catch (const std::exception& error) {
      detail::log(detail::LogLevel::info, error.what());
    }
  }

  // Runs the oldest job that hasn't started, with `lock` released meanwhile, and records its
  // result.
  void run_next_job(std::unique_lock<std::mutex>& lock, int threads,
                    const detail::DeviceSlot& slot) {
    JobResult result{started_++};
    // A deque's elements stay in place as others are added, and as earlier ones are removed.
    Entry& entry = entries_[result.index - taken_];
    lock.unlock();
    bool lacks_device = false;
    try {
      run(std::exchange(entry.job, {}), threads, slot);
    } catch (const Error& error) {
      lacks_device = error.code() == ErrorCode::device_unavailable;
      result = {result.index, JobResult::Status::failed, std::current_exception()};
    } catch (...) {
      result = {result.index, JobResult::Status::failed, std::current_exception()};
    }
    lock.lock();
    if (lacks_device) {
      // Other running jobs will meet the same error, and it is reported only once.
      if (std::exchange(has_lacked_device_, true))
        result = {result.index, JobResult::Status::cancelled};
      cancel_unstarted();
    }
    if (result.index == taken_) oldest_ended_.notify_one();
    entry.result = std::move(result);
  }

  void run(const Job& job, int threads, const detail::DeviceSlot& slot) {
    detail::MemoryBudget::Share share(budget_);
    job({threads, slot.device, slot.jpeg ? &*slot.jpeg : nullptr,
         [&share](const MemoryNeed& need) { share.take(need); }});
  }

  // Needs `mutex_` to be held.
  void cancel_unstarted() {
    is_cancelled_ = true;
    for (; started_ < submitted(); ++started_)
      entries_[started_ - taken_].result = {started_, JobResult::Status::cancelled};
    job_submitted_.notify_all();
  }

  std::size_t job_count_;
  std::vector<detail::DeviceSlot> slots_;
  int asked_threads_;
  int threads_;
  int worker_count_;
  detail::MemoryBudget budget_;

  std::mutex mutex_;  // Guards the members from here to `workers_`.
  std::condition_variable job_submitted_;
  std::condition_variable oldest_ended_;
  std::deque<Entry> entries_;  // The pending jobs, oldest first. The first has the index `taken_`.
  std::size_t taken_ = 0;
  std::size_t started_ = 0;  // Jobs below this index have started, or were cancelled.
  bool is_cancelled_ = false;
  bool has_lacked_device_ = false;
  std::chrono::steady_clock::time_point start_;
  std::size_t ended_ = 0;
  std::optional<JobQueueOptions> helper_options_;  // Set while GPUs may yet be started to help.
  std::vector<detail::DeviceSlot> helpers_;        // It is set once, and then replaces `slots_`.
  std::thread starter_;
  // The workers come last, so that they are joined before anything that they use is destroyed.
  std::vector<std::jthread> workers_;
};

JobQueue::JobQueue(std::size_t job_count, const JobQueueOptions& options)
    : state_(detail::reporting_allocation_failure(
          [&] { return std::make_unique<State>(job_count, options); })) {}

JobQueue::~JobQueue() = default;

bool JobQueue::has_room() const {
  return state_->has_room();
}

void JobQueue::submit(Job job) {
  detail::reporting_allocation_failure([&] { state_->submit(std::move(job)); });
}

std::size_t JobQueue::pending() const {
  return state_->pending();
}

std::optional<JobResult> JobQueue::next(std::optional<std::chrono::milliseconds> timeout) {
  return state_->next(timeout);
}

std::vector<JobResult> JobQueue::ready_results() const {
  return detail::reporting_allocation_failure([&] { return state_->ready_results(); });
}

void JobQueue::cancel() {
  state_->cancel();
}

void JobQueue::run_now(const Job& job) {
  state_->run_now(job);
}

}  // namespace pixfuse
