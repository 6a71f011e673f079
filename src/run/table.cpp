#include <pixfuse/table.hpp>

#include <algorithm>

#include <fmt/ranges.h>

#include "base/fail.hpp"

namespace pixfuse {

double Table::at(std::size_t row, std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &Column::name);
  if (found == columns.end()) {
    std::vector<std::string_view> names;
    for (const Column& own : columns) names.push_back(own.name);
    detail::fail(ErrorCode::invalid_argument, "the table has no column '{}'; it has {}",
                 detail::printable(column), fmt::join(names, ", "));
  }
  if (row >= rows())
    detail::fail(ErrorCode::invalid_argument, "row is {}, but the table has {} rows", row, rows());
  return values[row * columns.size() + (found - columns.begin())];
}

}  // namespace pixfuse
