#pragma once

// Lets a filter with a small square window make two rows at once, which then share their loads.

#include <array>
#include <cstddef>
#include <functional>

#include "backend/cpu/prefetch.hpp"
#include "backend/cpu/strip.hpp"

namespace pixfuse::detail::cpu {

/// A stretch of two rows of a result. If a strip ends with an odd row, that is both results, so the
/// lower must be stored first. Every row has room for `least_row_samples`.
struct RowPair {
  static constexpr int widest_radius = 2;

  /// Prefetches for the next pair, as the samples from `first` on are made.
  template <class Source, class Result>
  void fetch_ahead(std::size_t first) const {
    for (const Upcoming& own : upcoming) {
      prefetch_past(own.input, first * sizeof(Source));
      prefetch_past(own.output, first * sizeof(Result));
    }
  }

  /// The rows of both windows, each from the first window's left edge on.
  std::array<const std::byte*, 2 * widest_radius + 2> rows{};
  std::array<std::byte*, 2> results{};
  std::size_t count = 0;  ///< Of samples.
  std::array<Upcoming, 2> upcoming{};
};

/// Calls make(pair) on stretches that cover a strip. With `as_keys`, floats are given as their
/// keys.
void for_each_row_pair(const StripTask& task, bool as_keys,
                       const std::function<void(const RowPair&)>& make);

}  // namespace pixfuse::detail::cpu
