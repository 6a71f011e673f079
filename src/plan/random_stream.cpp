#include "plan/random_stream.hpp"

#include <algorithm>
#include <cmath>

#include "base/mixing.hpp"
#include "plan/weights.hpp"

namespace pixfuse::detail {

double RandomStream::share() {
  return static_cast<double>(mixed(key_, count_++) >> 11) * 0x1p-53;
}

double RandomStream::log_between(double low, double high) {
  return low * portable_exp(share() * (portable_log(high) - portable_log(low)));
}

std::int64_t RandomStream::below(std::int64_t count) {
  return std::min(static_cast<std::int64_t>(share() * static_cast<double>(count)), count - 1);
}

// The Box-Muller transform.
double RandomStream::normal() {
  const double radius = std::sqrt(-2 * portable_log(1 - share()));
  return radius * portable_sine(2 * share());
}

// Draws from the gamma distribution by Marsaglia and Tsang's method, for a shape greater by 1,
// which a power of a uniform number then corrects. A small shape's values underflow, so this
// returns their logarithm.
double RandomStream::log_of_gamma(double shape) {
  const double scale = shape + 2.0 / 3;
  while (true) {
    const double deviate = normal();
    const double root = 1 + deviate / std::sqrt(9 * scale);
    const double cube = root * root * root;
    if (cube > 0 &&
        portable_log(1 - share()) < deviate * deviate / 2 + scale * (1 - cube + portable_log(cube)))
      return portable_log(scale * cube) + portable_log(1 - share()) / shape;
  }
}

double RandomStream::beta(double alpha) {
  const double first = log_of_gamma(alpha);
  const double second = log_of_gamma(alpha);
  return 1 / (1 + portable_exp(std::min(second - first, 700.0)));
}

}  // namespace pixfuse::detail
