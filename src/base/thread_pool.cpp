#include "base/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "base/float_environment.hpp"
#include "base/process.hpp"

namespace pixfuse::detail {
namespace {

// Polls `has_happened` for a short while, before the caller goes to sleep. Waking a thread can take
// longer than a short loop does, above all in a virtual machine, and such loops often come one
// after another.
template <class Test>
void watch_for(const Test& has_happened) {
  constexpr std::chrono::microseconds moment{200};
  if (has_happened()) return;
  const auto end = std::chrono::steady_clock::now() + moment;
  while (!has_happened() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

// One call of `parallel_for`. The calling thread and any helpers from the pool take its indices.
struct Job {
  const std::function<void(std::int64_t)>& task;
  std::int64_t count;
  int vacancies;                 // How many more helpers may join. The pool's mutex guards it.
  std::atomic<int> helpers = 0;  // Helpers now at work. Changed only under the pool's mutex.
  std::atomic<std::int64_t> next = 0;
  std::atomic_flag failed = {};
  std::exception_ptr failure = {};

  void work() noexcept {
    const DefaultFloatEnvironment environment;
    try {
      for (std::int64_t index = next++; index < count; index = next++) task(index);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  }
};

// The threads that the whole process shares. They are never joined: joining hangs a DLL's
// unloading, and races with calls made while the process exits. The library is never unloaded, so
// their code stays mapped.
class Pool {
 public:
  static Pool& instance() {
    Pool* pool = current.load();
    if (pool != nullptr) return *pool;
    // A forked child has none of the workers, and may inherit the mutex locked, so it makes a new
    // pool. It also inherits fork handlers, but registering this one again does no harm.
    on_fork_in_child(abandon_current);
    auto fresh = std::make_unique<Pool>();
    return current.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
  }

  void run(Job& job) {
    const int wanted = job.vacancies;
    {
      const auto lock = lock_briefly(mutex_);
      grow_to(wanted);
      jobs_.push_back(&job);
      has_jobs_ = true;
    }
    for (int helper = 0; helper < wanted; ++helper) work_ready_.notify_one();
    job.work();
    auto lock = lock_briefly(mutex_);
    std::erase(jobs_, &job);
    has_jobs_ = !jobs_.empty();
    lock.unlock();
    watch_for([&] { return job.helpers == 0; });
    if (job.helpers == 0) return;
    lock.lock();
    helper_left_.wait(lock, [&] { return job.helpers == 0; });
  }

 private:
  static void abandon_current() {
    if (Pool* const pool = current.exchange(nullptr)) {
      pool->older_ = std::exchange(abandoned, pool);
    }
  }

  void grow_to(int workers) {
    try {
      for (; workers_ < workers; ++workers_) start_worker([this] { serve(); });
    } catch (const std::exception&) {
      // The system can't create more threads, so the existing ones do the work.
    }
  }

  [[noreturn]] void serve() {
    while (true) {
      std::unique_lock lock(mutex_, std::defer_lock);
      watch_for([&] {
        if (has_jobs_ && lock.try_lock() && jobs_.empty()) lock.unlock();
        return lock.owns_lock();
      });
      if (!lock) lock.lock();
      work_ready_.wait(lock, [&] { return !jobs_.empty(); });
      Job& job = *jobs_.front();
      ++job.helpers;
      if (--job.vacancies == 0) jobs_.erase(jobs_.begin());
      has_jobs_ = !jobs_.empty();
      lock.unlock();
      job.work();
      lock = lock_briefly(mutex_);
      if (--job.helpers == 0) helper_left_.notify_all();
    }
  }

  static inline std::atomic<Pool*> current = nullptr;
  // Pools inherited through fork can't be destroyed. They are kept in this list, so that leak
  // checkers don't report them.
  static inline Pool* abandoned = nullptr;
  Pool* older_ = nullptr;

  std::mutex mutex_;
  std::condition_variable work_ready_;
  std::condition_variable helper_left_;
  std::vector<Job*> jobs_;
  std::atomic<bool> has_jobs_ = false;
  int workers_ = 0;
};

}  // namespace

int core_count() {
  return allowed_cores();
}

void check_threads(int threads) {
  constexpr int most = 1024;
  if (threads < 0 || threads > most) {
    fail(ErrorCode::invalid_argument, "threads is {}; it must be 1 to {}, or 0 for one a core",
         threads, most);
  }
}

std::unique_lock<std::mutex> lock_briefly(std::mutex& mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  watch_for([&] { return lock.try_lock(); });
  if (!lock) lock.lock();
  return lock;
}

void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task) {
  Job job{task, count, static_cast<int>(std::min<std::int64_t>(threads, count)) - 1};
  if (job.vacancies > 0) {
    Pool::instance().run(job);
  } else {
    job.work();
  }
  if (job.failure) std::rethrow_exception(job.failure);
}

void parallel_ranges(std::size_t count, std::size_t grain, int threads,
                     const std::function<void(std::size_t, std::size_t)>& task) {
  std::vector<std::exception_ptr> failures((count + grain - 1) / grain);
  parallel_for(std::ssize(failures), threads, [&](std::size_t range) {
    try {
      task(range * grain, std::min(count, (range + 1) * grain));
    } catch (...) {
      failures[range] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace pixfuse::detail
