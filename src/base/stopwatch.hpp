#pragma once

#include <chrono>
#include <utility>

namespace pixfuse::detail {

class Stopwatch {
 public:
  /// Returns the time since the previous call, or since construction, and starts a new lap.
  double lap_ms() {
    const auto now = Clock::now();
    return std::chrono::duration<double, std::milli>(now - std::exchange(start_, now)).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

template <class Work>
void add_time(double& total_ms, const Work& work) {
  Stopwatch stopwatch;
  work();
  total_ms += stopwatch.lap_ms();
}

}  // namespace pixfuse::detail
