#include "run/cost_model.hpp"

#include <algorithm>
#include <utility>

namespace pixfuse::detail {
namespace {

// A run that takes the CPU less than this stays there, since a trip to a GPU and back takes tens of
// microseconds, whatever the size.
constexpr double least_cpu_ms = 0.1;
// The slower side is measured again in a trial of two runs, since the first finds the threads
// asleep and the caches cold. A trial comes once the faster side has run for this many times the
// slower side's cost, so trials add 4% at most.
constexpr double costs_between_trials = 50;
// A side that has just become the slower one may only have met a busy moment. Unless it is slower
// by `closest_clear_loss` times or more, it gets a few early trials, called appeals.
constexpr double costs_before_appeal = 4;
constexpr double closest_clear_loss = 4;

}  // namespace

// The faster of the last two runs counts, so that one slow run changes nothing. Such a run may have
// had to pin memory, or have lost its core.
double CostModel::byte_ms(Side side) const {
  return std::ranges::min(samples_[side]);
}

CostModel::Side CostModel::best() const {
  return pause_ms_ <= 0 && byte_ms(on_gpu) < byte_ms(on_cpu) ? on_gpu : on_cpu;
}

CostModel::Side CostModel::choose(std::int64_t size_bytes) {
  const auto cost_ms = [&](Side side) { return byte_ms(side) * static_cast<double>(size_bytes); };
  if (pause_ms_ > 0 || samples_[on_cpu].back() == unknown || cost_ms(on_cpu) < least_cpu_ms)
    return on_cpu;
  if (samples_[on_gpu].back() == unknown) return on_gpu;
  if (second_of_trial_) return *std::exchange(second_of_trial_, std::nullopt);
  const Side other = best() == on_cpu ? on_gpu : on_cpu;
  const bool may_appeal = appeals_ > 0 && cost_ms(other) < closest_clear_loss * cost_ms(best());
  if (unchallenged_ms_ < (may_appeal ? costs_before_appeal : costs_between_trials) * cost_ms(other))
    return best();
  if (may_appeal) --appeals_;
  unchallenged_ms_ = 0;
  second_of_trial_ = other;
  return other;
}

void CostModel::record(Side side, std::int64_t size_bytes, double elapsed_ms) {
  const Side was_best = best();
  samples_[side] = {elapsed_ms / static_cast<double>(size_bytes), samples_[side].front()};
  if (best() != was_best) appeals_ = most_appeals;
  if (side == best()) unchallenged_ms_ += elapsed_ms;
  if (side == on_cpu) pause_ms_ -= elapsed_ms;
}

}  // namespace pixfuse::detail
