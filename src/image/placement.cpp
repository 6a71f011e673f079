#include "image/placement.hpp"

#include <cmath>

namespace pixfuse::detail {

Matrix3 product(const Matrix3& first, const Matrix3& second) {
  Matrix3 result{};
  for (std::size_t row = 0; row < 9; row += 3) {
    for (std::size_t column = 0; column < 3; ++column) {
      result[row + column] = first[row] * second[column] + first[row + 1] * second[column + 3] +
                             first[row + 2] * second[column + 6];
    }
  }
  return result;
}

Adjugate adjugate_of(const Matrix3& matrix) {
  const auto at = [&](int row, int column) { return matrix[row % 3 * 3 + column % 3]; };
  Adjugate result{};
  for (int i = 0; i < 9; ++i) {
    const int row = i % 3;
    const int column = i / 3;
    result.matrix[i] = at(row + 1, column + 1) * at(row + 2, column + 2) -
                       at(row + 1, column + 2) * at(row + 2, column + 1);
  }
  for (int c = 0; c < 3; ++c) result.determinant += at(2, c) * result.matrix[3 * c + 2];
  return result;
}

Placement Placement::of_warp(const Matrix3& to_source) {
  const Matrix3& m = to_source;
  constexpr Matrix3 to_whole_centres{1, 0, -0.5, 0, 1, -0.5, 0, 0, 1};
  constexpr Matrix3 to_half_centres{1, 0, 0.5, 0, 1, 0.5, 0, 0, 1};
  return {.to_source = product(to_half_centres, product(m, to_whole_centres)),
          .across = {m[0] / m[8], m[3] / m[8]},
          .down = {m[1] / m[8], m[4] / m[8]},
          .is_uniform = m[6] == 0 && m[7] == 0,
          .shows_whole_input = false};
}

// A flip changes no resolution, so `across` and `down` leave it out.
Placement Placement::of_region(const Region& region) {
  const auto edge = [](std::int32_t first, int step) { return first + (step < 0 ? 1.0 : 0.0); };
  return {.to_source = Matrix3{1.0 * region.step_x, 0, edge(region.x, region.step_x), 0,
                               1.0 * region.step_y, edge(region.y, region.step_y), 0, 0, 1},
          .shows_whole_input = false};
}

Placement Placement::of_resize(Size from, Size to, Rect kept) {
  double across = 1.0 * from.width / to.width;
  double down = 1.0 * from.height / to.height;
  const Matrix3 to_source{
      across, 0, across * kept.columns.begin, 0, down, down * kept.rows.begin, 0, 0, 1};
  // Pixels stay square where the shape has changed only by the rounding of the shorter side.
  const bool is_wide = from.width >= from.height;
  const double longer = is_wide ? across : down;
  if (std::abs(is_wide ? from.height / longer - to.height : from.width / longer - to.width) < 1)
    across = down = longer;
  return {to_source, {across, 0}, {0, down}, true, kept.size() == to};
}

Placement Placement::unknown() {
  return {.to_source = std::nullopt, .is_uniform = false, .shows_whole_input = false};
}

void Placement::then(const Placement& step) {
  const auto in_source = [right = across, below = down](std::array<double, 2> move) {
    return std::array{right[0] * move[0] + below[0] * move[1],
                      right[1] * move[0] + below[1] * move[1]};
  };
  across = in_source(step.across);
  down = in_source(step.down);
  is_uniform = is_uniform && step.is_uniform;
  shows_whole_input = shows_whole_input && step.shows_whole_input;
  to_source = to_source && step.to_source ? std::optional(product(*to_source, *step.to_source))
                                          : std::nullopt;
}

bool Placement::is_unchanged() const {
  const Placement none;
  return across == none.across && down == none.down && is_uniform && shows_whole_input;
}

std::optional<Matrix3> Placement::transform() const {
  if (!to_source) return std::nullopt;
  const auto [inverse, determinant] = adjugate_of(*to_source);
  Matrix3 result = inverse;
  for (double& entry : result) entry /= determinant;
  return determinant != 0 ? std::optional(result) : std::nullopt;
}

}  // namespace pixfuse::detail
