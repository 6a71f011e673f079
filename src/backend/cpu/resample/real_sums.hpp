#pragma once

// Weighted sums of rows whose channels are all treated alike, in floats or in exact integer sums,
// which give what the wide sums of math/weighted.hpp give.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "backend/cpu/resample/weighted_sums.hpp"

namespace pixfuse::detail::cpu {

/// Sums `count` floats of each tap's row. Unless `anchors` is null, each term is taken as its
/// difference from its anchor. With an `offset`, the results are samples, and otherwise terms.
void sum_floats(std::span<const Tap> taps, const float* anchors, std::size_t count,
                const float* offset, float* result, NextRows next);

/// Sums integer samples down, into 32-bit terms that lose `dropped_bits` of the weights' fraction.
void sum_integers(std::span<const Tap> taps, Sample type, int dropped_bits, std::size_t count,
                  std::int32_t* terms, NextRows next);

/// Resizes several rows of terms across at once.
class BandResizer {
 public:
  static std::unique_ptr<BandResizer> make(const Resampling& resampling, Format work);
  virtual ~BandResizer() = default;

  [[nodiscard]] virtual int most_rows() const = 0;
  /// Each row of terms starts at the first result's first tap, and has two vectors of slack.
  virtual void resize(std::span<const std::byte* const> terms,
                      std::span<std::byte* const> results) = 0;
};

inline constexpr int most_lane_taps = 8;
/// Returns null unless the taps across are few, and those of neighbouring results lie close
/// together.
std::unique_ptr<BandResizer> lane_resizer(const Resampling& resampling, Format work);

}  // namespace pixfuse::detail::cpu
