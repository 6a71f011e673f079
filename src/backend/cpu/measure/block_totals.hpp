#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ir/bound_stage.hpp"

namespace pixfuse::detail::cpu {

/// Where a measurement's slots lie in each `period` of interleaved samples.
struct Interleaving {
  int period;
  std::array<int, 4> places = {0, 1, 2, 3};
};

/// Totals of interleaved samples, kept for each place in a period that every count of channels
/// divides. So the channels needn't be parted until the end.
struct PlaceTotals {
  static constexpr std::size_t period = 192;

  /// Adds samples that start with a pixel. The statistic may not be a histogram, or a moment of
  /// floats.
  void add(math::Statistic statistic, Sample type, const std::byte* samples, std::size_t count,
           std::size_t slots);
  /// Adds the squares of the distances between two arrays of unsigned samples.
  void add_distances(Sample type, const std::byte* first, const std::byte* second,
                     std::size_t count, std::size_t slots);

  std::array<math::i64, period> totals{};   ///< Sums, counts, or the highest `math::rank`.
  std::array<math::i64, period> squares{};  ///< Or the highest rank for a range's second value.

 private:
  void add_extremes(math::Statistic statistic, Sample type, const std::byte* samples,
                    std::size_t count);
};

class FloatMoments {
 public:
  /// The largest magnitude in a block, and the least that isn't 0, as the bits of floats.
  struct Magnitudes {
    int largest;
    int least;
  };

  /// Adds interleaved floats, and perhaps their squares, to each slot's `math::Cells`.
  void add(const float* samples, std::size_t count, std::size_t slots, bool has_squares,
           std::span<math::i64> cells);

 private:
  Magnitudes last_block_{math::to_bits(1.0F), math::to_bits(1.0F)};
};

}  // namespace pixfuse::detail::cpu
