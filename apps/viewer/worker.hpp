#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "renderer.hpp"

namespace viewer {

/// Renders on a thread of its own, so that reading, compiling and running never hold up the window.
/// It renders again when a file changes.
class Worker {
 public:
  /// The worker's thread calls `wake` whenever there is a new scene.
  Worker(const Settings& settings, std::function<void()> wake);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Waits for the running job to end.
  ~Worker();

  /// Queues a job, in place of any that hasn't started.
  void submit(const Job& job);
  /// Returns the newest scene, unless it has been taken already.
  std::optional<Scene> take();
  /// After this, no job starts and `wake` isn't called. Returns whether a job is still running.
  bool stop();
  [[nodiscard]] bool is_busy();

 private:
  void work();

  Renderer renderer_;
  std::function<void()> wake_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Job> waiting_;
  std::optional<Scene> done_;
  bool is_rendering_ = false;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace viewer
