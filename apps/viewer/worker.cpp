#include "worker.hpp"

#include <chrono>
#include <utility>

namespace viewer {

Worker::Worker(const Settings& settings, std::function<void()> wake)
    : renderer_(settings), wake_(std::move(wake)), thread_([this] { work(); }) {}

Worker::~Worker() {
  stop();
  thread_.join();
}

void Worker::submit(const Job& job) {
  const std::lock_guard lock(mutex_);
  waiting_ = job;
  changed_.notify_one();
}

std::optional<Scene> Worker::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(done_, std::nullopt);
}

bool Worker::stop() {
  const std::lock_guard lock(mutex_);
  is_stopped_ = true;
  changed_.notify_one();
  return is_rendering_;
}

bool Worker::is_busy() {
  const std::lock_guard lock(mutex_);
  return is_rendering_ || waiting_ || done_;
}

void Worker::work() {
  // Files are polled for changes, because notifications don't work on network file systems.
  constexpr std::chrono::milliseconds between_looks{250};
  Job job;
  std::unique_lock lock(mutex_);
  while (!is_stopped_) {
    if (!changed_.wait_for(lock, between_looks, [&] { return is_stopped_ || waiting_; })) {
      lock.unlock();
      const bool is_stale = renderer_.is_stale();
      lock.lock();
      if (!is_stale) continue;
    }
    if (is_stopped_) return;
    if (waiting_) job = *std::exchange(waiting_, std::nullopt);
    is_rendering_ = true;
    lock.unlock();
    Scene scene = renderer_.render(job);
    lock.lock();
    is_rendering_ = false;
    done_ = std::move(scene);
    if (!is_stopped_) wake_();
  }
}

}  // namespace viewer
