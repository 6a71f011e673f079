#include "backend/reference/filters.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::reference {

Pixels filtered(const Job& job, const Padding& padding) {
  return job.each([&](std::int64_t x, std::int64_t y) {
    x = shown_at(x - padding.left, job.picture.width, padding.border);
    y = shown_at(y - padding.top, job.picture.height, padding.border);
    return x < 0 || y < 0 ? padding.fill : job.picture.at(x, y);
  });
}

Pixels filtered(const Job& job, const NearestResize& nearest) {
  return job.each([&](int x, int y) {
    return job.picture.at(nearest.source_columns->words()[x], nearest.source_rows->words()[y]);
  });
}

Pixels filtered(const Job& job, const Transposition& /*transposition*/) {
  return job.each([&](int column, int row) { return job.picture.at(row, column); });
}

}  // namespace pixfuse::detail::reference
