#pragma once

#include <algorithm>
#include <cstddef>

#include "ir/bound_stage.hpp"
#include "math/measure.hpp"

namespace pixfuse::detail::cpu {

/// The rows of a listing's table that are to be written.
class TableRows {
 public:
  /// Writes the true count of rows to the table, and NaN to the rows that it has to spare.
  TableRows(const BoundStage& bound, std::size_t count)
      : columns_(std::get<Listing>(bound.stage.kind).columns), table_(bound.target_table) {
    auto room = static_cast<std::size_t>(bound.table_rows);
    if (bound.growing_table != nullptr) {
      room = count;
      bound.growing_table->resize(1 + room * columns_);
      table_ = bound.growing_table->data();
    }
    size_ = std::min(count, room);
    table_[0] = static_cast<double>(count);
    std::fill((*this)[size_], (*this)[room], math::double_from_bits(math::nan_bits));
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  double* operator[](std::size_t row) const { return table_ + 1 + row * columns_; }

 private:
  std::size_t columns_;
  double* table_;
  std::size_t size_;
};

}  // namespace pixfuse::detail::cpu
