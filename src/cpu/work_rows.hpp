#pragma once

// The two ends of a filtering stage: rows of interleaved work pixels, from the input through the
// load program, and through the store program to the output. Where a program is the identity and
// the layout allows, they are the caller's own rows.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/scratch_image.hpp"
#include "cpu/interpreter.hpp"
#include "cpu/strip.hpp"

namespace pixfuse::detail::cpu {

/// Fills `count` samples with a border's constant.
void fill_constant(const BoxFilter& box, Sample sample, std::size_t count, std::byte* samples);

class RowReader {
 public:
  explicit RowReader(const Band& band);

  /// Row `y`, which may lie past an edge. The row stays valid while one other row is read, if
  /// that lies a window's height away.
  const std::byte* row(std::int32_t y);
  /// Memory as long as a row, that is worth fetching before row `y` is read.
  [[nodiscard]] const std::byte* upcoming(std::int32_t y) const;

 private:
  const Strip& input_;
  const BoxFilter& box_;
  ScratchImage constant_row_;
  ScratchImage ring_;
  std::vector<std::int32_t> ring_rows_;  // The image row that each row of the ring holds.
  std::optional<Interpreter> load_;
};

class RowWriter {
 public:
  explicit RowWriter(const Band& band);

  /// Where to put row `y`. It is stored by `finish`.
  std::byte* start(std::int32_t y);
  void finish(std::int32_t y);

 private:
  const Strip& output_;
  ScratchImage row_;
  std::optional<Interpreter> store_;
};

}  // namespace pixfuse::detail::cpu
