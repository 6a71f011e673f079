#pragma once

#include <pixfuse/pipeline.hpp>

#include "backend/cuda/runtime/driver.hpp"
#include "base/stopwatch.hpp"

namespace pixfuse::detail::cuda {

inline void synchronise(Handle stream) {
  driver().check(driver().cuStreamSynchronize(stream), "finish its work");
}

/// Adds up where a run's time goes, if it is timed.
class Phases {
 public:
  explicit Phases(Timing* timing) : timing_(timing) {}

  /// Waits for the stream, and counts the time since the last phase's end.
  void end(double Timing::*phase, Handle stream) {
    if (timing_ == nullptr) return;
    synchronise(stream);
    timing_->*phase += stopwatch_.lap_ms();
  }

 private:
  Timing* timing_;
  Stopwatch stopwatch_;
};

}  // namespace pixfuse::detail::cuda
