#include "base/watch.hpp"

#include <utility>

#include <pixfuse/interruption.hpp>

namespace pixfuse {
namespace detail {
namespace {

thread_local Watch* current_watch = nullptr;
thread_local unsigned calls_to_stop = 0;

}  // namespace

Watch*& Watch::current() {
  return current_watch;
}

void Watch::look() noexcept {
  if (is_stopped_ || std::this_thread::get_id() != owner_) return;
  const auto now = std::chrono::steady_clock::now();
  if (due_ == decltype(due_){}) due_ = now + period;
  if (now < due_) return;
  // The check may itself run a pipeline.
  Watch* const own = std::exchange(current_watch, nullptr);
  try {
    check_();
  } catch (...) {
    cause_ = std::current_exception();
    is_stopped_ = true;
  }
  current_watch = own;
  due_ = std::chrono::steady_clock::now() + period;
}

void stop_if_interrupted() {
  if (current_watch == nullptr) return;
  // Reading the clock takes longer than a short row does.
  if (++calls_to_stop % 16 == 0) current_watch->look();
  current_watch->throw_if_stopped();
}

}  // namespace detail

Interruptible::Interruptible(std::function<void()> check)
    : watch_(std::make_unique<detail::Watch>(std::move(check))),
      outer_(std::exchange(detail::Watch::current(), watch_.get())) {}

Interruptible::~Interruptible() {
  detail::Watch::current() = outer_;
}

void Interruptible::throw_if_stopped() const {
  watch_->throw_if_stopped();
}

}  // namespace pixfuse
