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
#include "base/watch.hpp"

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

thread_local int sharers = 1;  // As the innermost `SharedPool` says.

// One call of `parallel_for`. The calling thread and any helpers from the pool take its indices.
struct Loop {
  const std::function<void(std::int64_t)>& task;
  std::int64_t count;
  int vacancies;                 // How many more helpers may join. The pool's mutex guards it.
  std::atomic<int> helpers = 0;  // Helpers now at work. Changed only under the pool's mutex.
  std::atomic<std::int64_t> next = 0;
  std::atomic_flag failed = {};
  std::exception_ptr failure = {};
  Watch* watch = Watch::current();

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

  void run(Loop& loop) {
    const int wanted = loop.vacancies;
    const int pool_size =
        sharers == 1 ? wanted
                     : std::max(wanted, std::min(sharers * (wanted + 1), 2 * core_count()) - 1);
    {
      const auto lock = lock_briefly(mutex_);
      grow_to(pool_size);
      loops_.push_back(&loop);
      has_loops_ = true;
    }
    for (int helper = 0; helper < wanted; ++helper) work_ready_.notify_one();
    loop.work();
    auto lock = lock_briefly(mutex_);
    std::erase(loops_, &loop);
    has_loops_ = !loops_.empty();
    lock.unlock();
    watch_for([&] { return loop.helpers == 0; });
    if (loop.helpers == 0) return;
    lock.lock();
    while (!helper_left_.wait_for(lock, Watch::period, [&] { return loop.helpers == 0; })) {
      if (loop.watch == nullptr) continue;
      lock.unlock();
      loop.watch->look();
      lock.lock();
    }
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
        if (has_loops_ && lock.try_lock() && loops_.empty()) lock.unlock();
        return lock.owns_lock();
      });
      if (!lock) lock.lock();
      work_ready_.wait(lock, [&] { return !loops_.empty(); });
      Loop& loop = *loops_.front();
      ++loop.helpers;
      if (--loop.vacancies == 0) loops_.erase(loops_.begin());
      has_loops_ = !loops_.empty();
      lock.unlock();
      Watch::current() = loop.watch;
      loop.work();
      Watch::current() = nullptr;
      lock = lock_briefly(mutex_);
      if (--loop.helpers == 0) helper_left_.notify_all();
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
  std::vector<Loop*> loops_;
  std::atomic<bool> has_loops_ = false;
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

SharedPool::SharedPool(int threads) : before_(std::exchange(sharers, threads)) {}

SharedPool::~SharedPool() {
  sharers = before_;
}

void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& task) {
  Loop loop{task, count, static_cast<int>(std::min<std::int64_t>(threads, count)) - 1};
  if (loop.vacancies > 0) {
    Pool::instance().run(loop);
  } else {
    loop.work();
  }
  if (loop.failure) std::rethrow_exception(loop.failure);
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
