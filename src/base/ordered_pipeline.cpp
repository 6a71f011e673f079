#include "base/ordered_pipeline.hpp"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "base/thread_pool.hpp"

namespace pixfuse::detail {

void ordered_pipeline(std::int64_t count, int workers,
                      const std::function<void(int, std::int64_t)>& first,
                      const std::function<LastStep(int, std::int64_t)>& middle) {
  std::mutex entrance;
  std::int64_t begun = 0;
  std::mutex exit;
  std::condition_variable turn_changed;
  std::int64_t ended = 0;
  bool has_failed = false;

  const auto work = [&](int worker) {
    const SharedPool pool(workers);
    for (std::unique_lock entering(entrance); begun < count; entering.lock()) {
      // `begun` stays at `count` if `first` throws, so that no other item begins.
      const std::int64_t item = std::exchange(begun, count);
      first(worker, item);
      begun = item + 1;
      entering.unlock();

      const LastStep last = middle(worker, item);
      std::unique_lock leaving(exit);
      turn_changed.wait(leaving, [&] { return ended == item || has_failed; });
      if (has_failed) return;
      last();
      ++ended;
      leaving.unlock();
      turn_changed.notify_all();
    }
  };
  parallel_for(workers, workers, [&](std::int64_t worker) {
    try {
      work(static_cast<int>(worker));
    } catch (...) {
      const std::lock_guard leaving(exit);
      has_failed = true;
      turn_changed.notify_all();
      throw;
    }
  });
}

}  // namespace pixfuse::detail
