#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <pixfuse/export.hpp>

namespace pixfuse {

struct Column {
  std::string name;
  bool is_whole = false;  ///< Whether its numbers are always whole, as counts and labels are.
};

/// Rows of numbers, such as the step `blobs` gives.
struct PIXFUSE_API Table {
  std::vector<Column> columns;
  std::vector<double> values;  ///< Row after row.

  [[nodiscard]] std::size_t rows() const {
    return columns.empty() ? 0 : values.size() / columns.size();
  }
  /// Returns one number. Throws if there is no such row or column.
  [[nodiscard]] double at(std::size_t row, std::string_view column) const;
};

}  // namespace pixfuse
