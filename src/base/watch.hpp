#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <thread>

namespace pixfuse::detail {

/// The state of an `Interruptible`, which all the threads that work for its owner share.
class Watch {
 public:
  static constexpr std::chrono::milliseconds period{100};

  explicit Watch(std::function<void()> check) : check_(std::move(check)) {}

  /// The watch over the calling thread's work, or null.
  static Watch*& current();

  /// On the owner's thread, calls the check if that is due. Elsewhere it does nothing.
  void look() noexcept;
  void throw_if_stopped() const {
    if (is_stopped_) std::rethrow_exception(cause_);
  }

 private:
  std::function<void()> check_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point due_ = {};  // It is set by the first look.
  std::exception_ptr cause_;
  std::atomic<bool> is_stopped_ = false;
};

/// Throws if the calling thread's work is to stop. It is cheap enough to call for each row.
void stop_if_interrupted();

/// Does as `stop_if_interrupted`, for a loop whose turns may take less time than that call does.
class WatchPoll {
 public:
  /// It looks at the watch on the first of each `period` turns.
  explicit WatchPoll(int period) : period_(period) {}

  void operator()() {
    if (watch_ == nullptr || turns_left_-- > 0) return;
    turns_left_ = period_ - 1;
    watch_->look();
    watch_->throw_if_stopped();
  }

 private:
  Watch* watch_ = Watch::current();
  int period_;
  int turns_left_ = 0;
};

}  // namespace pixfuse::detail
