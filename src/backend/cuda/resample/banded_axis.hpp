#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ir/constant_table.hpp"
#include "ir/filters.hpp"

namespace pixfuse::detail::cuda {

/// An axis of narrow weights, as kernels/banded_parts.cuh reads it: where the window of each block
/// of 16 results starts, and then the lanes' fragments of each block's weights.
class BandedAxis {
 public:
  static constexpr int block_length = 16;
  static constexpr int most_tile_blocks = 16;

  /// It is kept with the weights that it is made of. `is_apart` is for the kernel of two launches.
  static const BandedAxis& of(const Axis& axis, bool is_across, bool is_apart);

  BandedAxis(const Axis& axis, int uniform_step, bool is_across, bool is_apart);

  [[nodiscard]] std::int64_t start(std::int64_t block) const;
  /// How far apart the first and last windows of a tile of this many blocks may start.
  [[nodiscard]] std::int64_t reach(int blocks) const { return reaches_.at(blocks - 1); }
  /// Of the axis that it was made for, on first use. Null if it would be too large.
  [[nodiscard]] const ConstantTable* table(const Axis& axis) const;

  int step;        ///< As `step_of`. Unless it is 0, the table has only the first block.
  int window = 0;  ///< The source pixels that a block's taps reach, at most.
  int chunks = 0;  ///< That hold those.
  int first_fragment_word = 0;

 private:
  [[nodiscard]] std::vector<std::int32_t> words_of(const Axis& axis) const;

  bool is_across_;
  std::array<std::int64_t, most_tile_blocks> reaches_ = {};
  std::vector<std::int32_t> starts_;
};

}  // namespace pixfuse::detail::cuda
