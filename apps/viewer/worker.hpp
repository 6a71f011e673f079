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
  /// `wake` is called from that thread when there is a new scene.
  Worker(const Settings& settings, std::function<void()> wake);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Waits for the job in hand.
  ~Worker();

  /// Takes the place of any job that hasn't begun.
  void submit(const Job& job);
  /// The newest scene, once.
  std::optional<Scene> take();
  /// Starts no more jobs and calls `wake` no more. Says whether one is still in hand.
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
