#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "backend/cpu/work_rows.hpp"
#include "base/buffer.hpp"

namespace pixfuse::detail::cpu {

/// The border on either side of a row: its widths in pixels, and the rule that fills it.
struct RowBorder {
  std::int32_t width;
  std::size_t pixel_bytes;
  std::int32_t left;
  std::int32_t right;
  math::Edge edge;

  [[nodiscard]] std::size_t pixels() const {
    return static_cast<std::size_t>(left) + width + right;
  }
  /// Writes the border around a row. `first` is the row's own first pixel, and `constant` is the
  /// pixel that a constant border repeats.
  void fill(void* first, const void* constant) const;
};

/// A row with room for its border, and with slack for vectors to run into. It starts as zeros.
class BorderedLine {
 public:
  /// The row's own first pixel lies `late_bytes` into a cache line.
  BorderedLine(const RowBorder& border, std::size_t late_bytes);

  template <class T>
  [[nodiscard]] T* at(std::ptrdiff_t x) const {
    return reinterpret_cast<T*>(first_ + x * static_cast<std::ptrdiff_t>(border_.pixel_bytes));
  }
  void fill_border(const void* constant) const { border_.fill(first_, constant); }

 private:
  RowBorder border_;
  Buffer memory_;
  std::byte* first_;
};

/// How far into a cache line a row of terms must start, so as to be aligned where the samples of a
/// filter's source are.
std::size_t late_bytes_like(const StripTask& task, std::size_t term_bytes);

/// Supplies a filter's work rows, each with its border on both sides, and with slack after it for
/// vectors to run into.
class BorderedRows {
 public:
  /// Turns pixels into the form that the filter works on.
  using Convert = std::function<void(const std::byte* pixels, std::size_t count, std::byte* terms)>;

  /// Any `rows` consecutive rows stay valid together. With `convert`, each converted pixel takes
  /// `term_bytes`.
  BorderedRows(const StripTask& task, int radius, int rows, Convert convert = {},
               std::size_t term_bytes = 0);

  /// Returns row `y`, starting at its left border. `y` may lie past an edge.
  template <class T>
  const T* row(std::int32_t y) {
    return reinterpret_cast<const T*>(find(y));
  }

  [[nodiscard]] const std::byte* upcoming(std::int32_t y) const { return reader_.upcoming(y); }

  /// An optional function that changes each row in place, once the row has its border.
  std::function<void(std::byte* row, std::size_t pixels)> after_border;

 private:
  const std::byte* find(std::int32_t y);

  RowReader reader_;
  RowBorder border_;
  Convert convert_;
  std::size_t lead_bytes_;  // Before each left border, so that the row itself is aligned.
  std::size_t pitch_;
  Buffer ring_;
  std::vector<std::int32_t> ring_rows_;
  alignas(8) std::array<std::byte, 32> constant_{};
};

/// Bordered rows that can be compared as integers: the samples themselves, or the keys of floats.
BorderedRows rows_of_keys(const StripTask& task, int radius, int rows);

}  // namespace pixfuse::detail::cpu
