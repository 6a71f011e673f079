#include "cpu/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>

#include <exception>
#include <memory>
#include <mutex>

#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "core/float_environment.hpp"
#include "core/process.hpp"

namespace pixfuse::detail::cpu {
namespace {

struct Job {
  const std::function<void(std::int64_t)>& task;
  std::int64_t count;
  int vacancies;    // Helpers that may still join. Under the pool's mutex.
  int helpers = 0;  // Helpers at work. Under the pool's mutex.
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

// Workers are never joined: joining hangs a DLL's unloading, and races with calls made while the
// process exits. The library is never unloaded, so their code stays mapped.
class Pool {
 public:
  static Pool& instance() {
    Pool* pool = current.load();
    if (pool != nullptr) return *pool;
    // A forked child has none of the workers, and the mutex may be locked, so it starts afresh.
    // Handlers are inherited; registering once more in each generation does no harm.
    on_fork_in_child(abandon_current);
    auto fresh = std::make_unique<Pool>();
    return current.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
  }

  void run(Job& job) {
    const int wanted = job.vacancies;
    {
      const std::lock_guard lock(mutex_);
      grow_to(wanted);
      jobs_.push_back(&job);
    }
    for (int helper = 0; helper < wanted; ++helper) work_ready_.notify_one();
    job.work();
    std::unique_lock lock(mutex_);
    std::erase(jobs_, &job);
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
      // The system has no more threads to give; those that there are do the work.
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      work_ready_.wait(lock, [&] { return !jobs_.empty(); });
      Job& job = *jobs_.front();
      ++job.helpers;
      if (--job.vacancies == 0) jobs_.erase(jobs_.begin());
      lock.unlock();
      job.work();
      lock.lock();
      if (--job.helpers == 0) helper_left_.notify_all();
    }
  }

  static inline std::atomic<Pool*> current = nullptr;
  // Pools inherited through fork can't be destroyed. They stay linked, for leak checkers' sake.
  static inline Pool* abandoned = nullptr;
  Pool* older_ = nullptr;

  std::mutex mutex_;
  std::condition_variable work_ready_;
  std::condition_variable helper_left_;
  std::vector<Job*> jobs_;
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

void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task) {
  Job job{task, count, static_cast<int>(std::min<std::int64_t>(threads, count)) - 1};
  if (job.vacancies > 0) {
    Pool::instance().run(job);
  } else {
    job.work();
  }
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace pixfuse::detail::cpu
