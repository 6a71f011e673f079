#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "backend/cuda/tuning.hpp"
#include "base/integers.hpp"
#include "ir/constant_table.hpp"
#include "ir/filters.hpp"

namespace pixfuse::detail::cuda {

/// An axis of narrow weights, laid out for `PairedWeights` in
/// backend/cuda/resample/resample_bytes.cuh. Results go in twos that share a range of the source.
/// On the horizontal axis, each range starts at an even pixel.
class PairedAxis {
 public:
  PairedAxis(const Axis& axis, int step, bool is_across) : step_(step) {
    const std::int32_t results = step > 0 ? 2 : axis.results();
    for (std::int32_t i = 0; i < results; i += 2) {
      starts.push_back(axis.first(i) & (is_across ? -2 : -1));
      const std::int64_t end = std::int64_t{axis.first(std::min(i + 1, results - 1))} + axis.taps;
      pairs = std::max(pairs, ceil_div(end - starts.back(), 2));
    }
    if (pairs > (step == 1 ? 32 : tuning::bytes_most_pairs)) return;
    std::vector<std::int32_t> words = starts;
    words.resize((1 + 2 * pairs) * starts.size());
    for (std::int32_t i = 0; i < results; ++i) {
      std::int32_t tap = axis.first(i) - starts[i / 2];
      for (const std::int32_t weight : axis.weights(i)) {
        words[(1 + tap / 2 * 2 + i % 2) * starts.size() + i / 2] +=
            tap % 2 == 0 ? weight & 0xffff : weight * 65536;
        if (weight != 0) masks[i % 2] |= 1U << tap / 2;
        ++tap;
      }
    }
    table.emplace(std::move(words));
    for (std::size_t i = 0; i < reaches_.size(); ++i) {
      const auto count = static_cast<int>(i + 1) * (is_across ? 16 : 2);
      reaches_[i] = is_across ? std::array{find_reach(count, 4), find_reach(count, 8)}
                              : std::array{find_reach(count, 1), 0};
    }
  }

  /// The most source columns that a tile of `span` results reads, counted from a multiple of
  /// `unit`.
  [[nodiscard]] int columns_for(int span, int unit) const {
    return reaches_[span / 16 - 1][unit / 8];
  }
  [[nodiscard]] int rows_for(int rows) const { return reaches_[rows / 2 - 1][0]; }

  std::vector<std::int32_t> starts;
  std::int64_t pairs = 1;
  std::array<std::uint32_t, 2> masks{};
  /// Empty if there are too many pairs of taps for the kernel.
  std::optional<ConstantTable> table;

 private:
  [[nodiscard]] int find_reach(int count, int unit) const {
    const auto twos = static_cast<std::size_t>(count / 2);
    std::int64_t most = 0;
    for (std::size_t first = 0; first < starts.size(); first += twos) {
      const std::int64_t last = step_ > 0 ? starts[0] + (count - 2) * step_
                                          : starts[std::min(first + twos, starts.size()) - 1];
      most = std::max(most, last + 2 * pairs - (starts[first] & -unit));
    }
    return static_cast<int>(most);
  }

  int step_;
  std::array<std::array<int, 2>, 32> reaches_{};
};

/// Returns the `PairedAxis` of an axis, which is made once and kept with the axis's table.
inline const PairedAxis& paired_axis(const Axis& axis, int step, bool is_across) {
  static std::array<char, 4> owners;
  return *static_cast<const PairedAxis*>(
      axis.lines->copy_for(&owners[(step > 0 ? 2 : 0) + (is_across ? 1 : 0)],
                           [&] { return std::make_shared<PairedAxis>(axis, step, is_across); }));
}

}  // namespace pixfuse::detail::cuda
