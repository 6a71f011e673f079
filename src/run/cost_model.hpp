#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

namespace pixfuse::detail {

/// What runs of one kind, and of about one size, have cost on the CPU and on a GPU.
class CostModel {
 public:
  enum Side { on_cpu, on_gpu };

  /// The side that has been faster, or the CPU until both are known.
  [[nodiscard]] Side best() const;
  /// Returns the next run's side: usually `best()`, but now and then the other, to measure it.
  Side choose(std::int64_t size_bytes);

  void record(Side side, std::int64_t size_bytes, double elapsed_ms);
  /// Chooses the CPU until it has run for another `cpu_ms` milliseconds.
  void pause(double cpu_ms) { pause_ms_ = cpu_ms; }

 private:
  static constexpr double unknown = std::numeric_limits<double>::infinity();
  static constexpr int most_appeals = 2;
  /// The milliseconds per byte of a side's last two runs, latest first.
  using Samples = std::array<double, 2>;

  [[nodiscard]] double byte_ms(Side side) const;

  std::array<Samples, 2> samples_{{{unknown, unknown}, {unknown, unknown}}};
  double unchallenged_ms_ = 0;  // The time spent on the faster side since the other's last trial.
  int appeals_ = most_appeals;  // The early trials that the slower side has left.
  std::optional<Side> second_of_trial_;
  double pause_ms_ = 0;
};

}  // namespace pixfuse::detail
