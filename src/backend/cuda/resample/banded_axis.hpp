#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ir/constant_table.hpp"
#include "ir/filters.hpp"

namespace pixfuse::detail::cuda {

/// An axis of narrow weights, laid out for backend/cuda/resample/banded_parts.cuh. The table lists
/// where the window of each block of 16 results starts, and then the lanes' fragments of each
/// block's weights.
class BandedAxis {
 public:
  static constexpr int block_length = 16;
  static constexpr int most_tile_blocks = 16;

  /// Returns the `BandedAxis` of an axis, which is made once and kept with the axis's table.
  /// `is_apart` asks for the layout of `banded_apart`, which takes two launches.
  static const BandedAxis& of(const Axis& axis, bool is_across, bool is_apart);

  BandedAxis(const Axis& axis, int uniform_step, bool is_across, bool is_apart);

  [[nodiscard]] std::int64_t start(std::int64_t block) const;
  /// The greatest distance between the starts of the first and last windows in a tile of this many
  /// blocks.
  [[nodiscard]] std::int64_t reach(int blocks) const { return reaches_.at(blocks - 1); }
  /// Returns the table, which is built on first use, or null if it would be too large. `axis` must
  /// be the one that this object was made from.
  [[nodiscard]] const ConstantTable* table(const Axis& axis) const;

  int step;        ///< The axis's `step_of`. Unless that is 0, the table has only the first block.
  int window = 0;  ///< The most source pixels that a block's taps reach.
  int chunks = 0;  ///< The chunks of 16 source pixels that hold a window.
  int first_fragment_word = 0;

 private:
  [[nodiscard]] std::vector<std::int32_t> words_of(const Axis& axis) const;

  bool is_across_;
  std::array<std::int64_t, most_tile_blocks> reaches_ = {};
  std::vector<std::int32_t> starts_;
};

}  // namespace pixfuse::detail::cuda
