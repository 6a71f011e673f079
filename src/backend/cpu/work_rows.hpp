#pragma once

// The two ends of a filter's stage. `RowReader` runs the load program on the input, to give rows of
// interleaved work pixels. `RowWriter` runs the store program on the result's rows, into the
// output. Where a program is the identity and the layout allows, the rows are the views' own, and
// nothing is copied.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend/cpu/pixel/interpreter.hpp"
#include "backend/cpu/strip.hpp"
#include "base/watch.hpp"
#include "image/scratch_image.hpp"

namespace pixfuse::detail::cpu {

/// SIMD routines may touch this many samples even of a shorter row, so every row has room for them.
inline constexpr int least_row_samples = 64;

/// Fills `count` samples with a border's constant.
void fill_constant(const Neighbourhood& around, Sample sample, std::size_t count,
                   std::byte* samples);

/// The rows of a picture that lie in a view at equal steps, and so are found with no further work.
class EvenRows {
 public:
  EvenRows() = default;
  EvenRows(Interval rows, std::byte* first, std::ptrdiff_t stride_bytes)
      : begin_(rows.begin), count_(rows.length()), first_(first), stride_bytes_(stride_bytes) {}

  [[nodiscard]] bool has(std::int32_t y) const {
    return static_cast<std::uint64_t>(y - begin_) < count_;
  }
  [[nodiscard]] std::byte* operator[](std::int32_t y) const {
    return first_ + (y - begin_) * stride_bytes_;
  }

 private:
  std::int64_t begin_ = 0;
  std::uint64_t count_ = 0;
  std::byte* first_ = nullptr;
  std::ptrdiff_t stride_bytes_ = 0;
};

class RowReader {
 public:
  /// Makes a reader for a box filter. A row stays valid while one other row is read, if that lies a
  /// window's height away.
  explicit RowReader(const StripTask& task);
  /// Makes a reader in which any `rows` consecutive rows stay valid together.
  RowReader(const StripTask& task, int rows);

  /// Returns the work pixels of row `y`, which may lie past an edge.
  const std::byte* row(std::int32_t y) { return !load_ && held_.has(y) ? held_[y] : find(y); }
  /// Returns memory that is worth prefetching before row `y` is read.
  [[nodiscard]] const std::byte* upcoming(std::int32_t y) const {
    return held_.has(y) ? held_[y] : static_cast<const std::byte*>(input_.planes[0].data);
  }

 private:
  const std::byte* find(std::int32_t y);

  EvenRows held_;
  const PlacedView& input_;
  const Neighbourhood& around_;
  ScratchImage constant_row_;
  ScratchImage ring_;
  std::vector<std::int32_t> ring_rows_;  // The image row that each row of the ring holds.
  std::optional<Interpreter> load_;
};

class RowWriter {
 public:
  /// Any `rows` consecutive rows may be started and not yet finished at the same time.
  explicit RowWriter(const StripTask& task, int rows = 1);

  /// Returns where to write row `y` of the result. `finish` then stores it.
  template <class T = std::byte>
  T* start(std::int32_t y) {
    return reinterpret_cast<T*>(store_ ? rows_.row(y % rows_.view().height) : own_[y]);
  }
  void finish(std::int32_t y) {
    poll_();
    if (store_) store(y);
  }
  /// Returns memory that is worth prefetching before row `y` is written.
  [[nodiscard]] const std::byte* upcoming(std::int32_t y) const {
    return own_.has(y) ? own_[y] : static_cast<const std::byte*>(output_.planes[0].data);
  }

 private:
  void store(std::int32_t y);

  WatchPoll poll_;
  EvenRows own_;
  const PlacedView& output_;
  Region region_;
  ScratchImage rows_;
  std::optional<Interpreter> store_;
};

}  // namespace pixfuse::detail::cpu
