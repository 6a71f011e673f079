#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace pixfuse::detail::io::png {

enum class Filter : std::uint8_t { none, sub, up, average, paeth };

/// How far past a row the filters may read or write.
inline constexpr std::size_t slack_bytes = 64;

/// A row and the one above it, with the zeros that lie left of them. The first row has zeros above.
class RowPair {
 public:
  RowPair(std::size_t row_bytes, std::size_t pixel_bytes)
      : size(row_bytes),
        step(pixel_bytes),
        row_(row_bytes + 2 * slack_bytes),
        above_(row_.size()) {}

  [[nodiscard]] std::uint8_t* row() { return &row_[slack_bytes]; }
  [[nodiscard]] const std::uint8_t* above() const { return &above_[slack_bytes]; }
  /// Makes the row the one above.
  void advance() { row_.swap(above_); }

  std::size_t size;
  std::size_t step;  ///< The bytes to the pixel on the left: 1 to 8.

 private:
  std::vector<std::uint8_t> row_;
  std::vector<std::uint8_t> above_;
};

/// The filter that leaves the smallest sum of differences.
Filter likeliest_filter(RowPair& rows);

/// Filters the pair's row into `filtered`, which must have room for `slack_bytes` more.
void apply_filter(Filter filter, RowPair& rows, std::uint8_t* filtered);

/// Fills the pair's row from its filtered bytes, which must be followed by `slack_bytes` more.
void undo_filter(Filter filter, const std::uint8_t* filtered, RowPair& rows);

}  // namespace pixfuse::detail::io::png
