#pragma once

#include <functional>
#include <memory>

#include <pixfuse/export.hpp>

namespace pixfuse {

namespace detail {
class Watch;
}

/// Lets long work on the CPU be stopped. While it lives, the pipelines that its thread runs call
/// `check` about ten times a second, on that thread. If `check` throws, the run ends soon with that
/// exception, and so does each later one. A view that was being written is then partly changed, and
/// a file is as it was. Work that is queued on a GPU goes on.
class PIXFUSE_API Interruptible {
 public:
  explicit Interruptible(std::function<void()> check);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  /// Throws what `check` threw, if it has. A run that was nearly done may have finished anyway.
  void throw_if_stopped() const;

 private:
  std::unique_ptr<detail::Watch> watch_;
  detail::Watch* outer_;
};

}  // namespace pixfuse
