#pragma once

#include <cstdint>

namespace pixfuse::detail {

/// A sequence of random numbers that follows from its key alone, with the same bits on every
/// platform.
class RandomStream {
 public:
  explicit RandomStream(std::uint64_t key) : key_(key) {}

  /// Uniform from 0 up to, but not including, 1.
  double share();
  double between(double low, double high) { return low + (high - low) * share(); }
  /// A value whose logarithm is uniform. Both bounds must be above 0.
  double log_between(double low, double high);
  /// A whole number from 0 up to, but not including, `count`.
  std::int64_t below(std::int64_t count);
  bool chance(double probability) { return share() < probability; }
  /// Normal, with a mean of 0 and a standard deviation of 1.
  double normal();
  /// From the beta distribution whose two parameters are both `alpha`, which must be above 0.
  double beta(double alpha);

 private:
  double log_of_gamma(double shape);

  std::uint64_t key_;
  std::uint64_t count_ = 0;
};

}  // namespace pixfuse::detail
