#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "backend/cpu/work_rows.hpp"
#include "base/buffer.hpp"

namespace pixfuse::detail::cpu {

/// What lies on either side of a row.
struct RowBorder {
  std::int32_t width;
  std::size_t pixel_bytes;
  std::int32_t left;
  std::int32_t right;
  math::Edge edge;

  [[nodiscard]] std::size_t pixels() const {
    return static_cast<std::size_t>(left) + width + right;
  }
  /// `first` is the row's own first pixel, and `constant` one pixel.
  void fill(void* first, const void* constant) const;
};

/// A filter's work rows, each with its border, and with slack after it.
class BorderedRows {
 public:
  /// Turns a bordered row's pixels into terms.
  using Convert = std::function<void(const std::byte* pixels, std::size_t count, std::byte* terms)>;

  /// Any `rows` neighbouring rows stay valid together. With `convert`, a pixel takes `term_bytes`.
  BorderedRows(const StripTask& task, int radius, int rows, Convert convert = {},
               std::size_t term_bytes = 0);

  /// Starts with the border. `y` may lie past an edge.
  template <class T>
  const T* row(std::int32_t y) {
    return reinterpret_cast<const T*>(find(y));
  }

 private:
  const std::byte* find(std::int32_t y);

  RowReader reader_;
  RowBorder border_;
  Convert convert_;
  std::size_t pitch_;
  Buffer ring_;
  Buffer unconverted_;
  std::vector<std::int32_t> ring_rows_;
  alignas(4) std::array<std::byte, 16> constant_{};
};

/// Turns floats into their `math::key_of`, or back. It may work in place.
void convert_keys(const void* from, std::size_t count, void* to);
/// Rows of samples, or for floats of their keys.
BorderedRows rows_of_keys(const StripTask& task, int rows);

}  // namespace pixfuse::detail::cpu
