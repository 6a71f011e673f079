#pragma once

// The two ends of a filtering stage: rows of interleaved work pixels, from the input through the
// load program, and through the store program to the output. Where a program is the identity and
// the layout allows, they are the caller's own rows.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend/cpu/pixel/interpreter.hpp"
#include "backend/cpu/strip.hpp"
#include "image/scratch_image.hpp"

namespace pixfuse::detail::cpu {

/// Routines may work on this many samples of a shorter row.
inline constexpr int least_row_samples = 64;

/// Fills `count` samples with a border's constant.
void fill_constant(const Neighbourhood& around, Sample sample, std::size_t count,
                   std::byte* samples);

class RowReader {
 public:
  /// For a box filter. A row stays valid while one other row is read, if that lies a window's
  /// height away.
  explicit RowReader(const StripTask& task);
  /// Any `rows` neighbouring rows stay valid together.
  RowReader(const StripTask& task, int rows);

  /// Row `y`, which may lie past an edge.
  const std::byte* row(std::int32_t y);
  /// Memory as long as a row, that is worth fetching before row `y` is read.
  [[nodiscard]] const std::byte* upcoming(std::int32_t y) const;

 private:
  const PlacedView& input_;
  const Neighbourhood& around_;
  ScratchImage constant_row_;
  ScratchImage ring_;
  std::vector<std::int32_t> ring_rows_;  // The image row that each row of the ring holds.
  std::optional<Interpreter> load_;
};

class RowWriter {
 public:
  /// Any `rows` neighbouring rows may be in the making together.
  explicit RowWriter(const StripTask& task, int rows = 1);

  /// Where to put row `y`. It is stored by `finish`.
  template <class T = std::byte>
  T* start(std::int32_t y) {
    return reinterpret_cast<T*>(place_of(y));
  }
  void finish(std::int32_t y);

 private:
  [[nodiscard]] std::byte* place_of(std::int32_t y) const;

  const PlacedView& output_;
  Region region_;
  ScratchImage rows_;
  std::optional<Interpreter> store_;
};

}  // namespace pixfuse::detail::cpu
