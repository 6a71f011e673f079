#include "backend/reference/filters.hpp"
#include "ir/constant_table.hpp"

namespace pixfuse::detail::reference {

Pixels filtered(const FilterInput& input, const Padding& padding) {
  return input.each([&](std::int64_t x, std::int64_t y) {
    x = shown_at(x - padding.left, input.picture.width, padding.border);
    y = shown_at(y - padding.top, input.picture.height, padding.border);
    return x < 0 || y < 0 ? padding.fill : input.picture.at(x, y);
  });
}

Pixels filtered(const FilterInput& input, const NearestResize& nearest) {
  return input.each([&](int x, int y) {
    return input.picture.at(nearest.source_columns->words()[x], nearest.source_rows->words()[y]);
  });
}

Pixels filtered(const FilterInput& input, const Transposition& /*transposition*/) {
  return input.each([&](int column, int row) { return input.picture.at(row, column); });
}

}  // namespace pixfuse::detail::reference
