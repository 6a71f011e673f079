#include "ops/random/shared/drawing.hpp"

namespace pixfuse {
namespace detail {
namespace {

using Corners = std::array<std::array<double, 2>, 4>;

// The matrix that takes the unit square's corners to these, which run clockwise from the top left.
// Its columns are three of the corners, weighted so that they add up to the fourth.
Matrix3 from_unit_square(const Corners& corners) {
  const auto& [origin, right, opposite, down] = corners;
  const Matrix3 three{right[0], down[0], origin[0], right[1], down[1], origin[1], 1, 1, 1};
  const Matrix3 inverse = adjugate_of(three).matrix;
  const auto weight = [&inverse, fourth = opposite](std::size_t row) {
    return inverse[3 * row] * fourth[0] + inverse[3 * row + 1] * fourth[1] + inverse[3 * row + 2];
  };
  return product(three, {weight(0), 0, 0, 0, weight(1), 0, weight(2), weight(2), -weight(2)});
}

// Whether each corner turns the same way, so that the picture isn't folded or flattened.
bool is_convex(const Corners& corners) {
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const auto [ax, ay] = corners[i];
    const auto [bx, by] = corners[(i + 1) % 4];
    const auto [cx, cy] = corners[(i + 2) % 4];
    if ((bx - ax) * (cy - by) <= (by - ay) * (cx - bx)) return false;
  }
  return true;
}

Matrix3 drawn_perspective(const Step& step, Size own) {
  RandomStream random = step.draws(1);
  const double right = own.width - 1;
  const double bottom = own.height - 1;
  const auto inwards = [&](double place, std::int32_t side) {
    const double most = step.number("distortion_scale") * std::floor(side / 2.0);
    const auto distance = static_cast<double>(random.below(static_cast<std::int64_t>(most) + 1));
    return place == 0 ? distance : place - distance;
  };
  for (int tries = 0; tries < 10; ++tries) {
    Corners corners{{{0, 0}, {right, 0}, {right, bottom}, {0, bottom}}};
    for (auto& [x, y] : corners) {
      x = inwards(x, own.width);
      y = inwards(y, own.height);
    }
    if (!is_convex(corners)) continue;
    // The corners are in coordinates whose pixel centres lie at halves.
    Matrix3 matrix =
        product(adjugate_of(from_unit_square(corners)).matrix, {1, 0, 0.5, 0, 1, 0.5, 0, 0, 1});
    matrix = product({right, 0, -0.5, 0, bottom, -0.5, 0, 0, 1}, matrix);
    const double depth = matrix[6] * corners[0][0] + matrix[7] * corners[0][1] + matrix[8];
    for (double& entry : matrix) entry /= depth;
    return matrix;
  }
  return {1, 0, 0, 0, 1, 0, 0, 0, 1};
}

void lower_random_perspective(const Step& step, Planner& planner) {
  const Warp warp = warp_of(step, planner);
  const bool warps = decide_case(step, planner) != 0;
  planner.fenced([&] {
    if (!warps) return;
    planner.reshape(per_item(step, [warp](const Step& own, Size picture) {
      return warped(warp, drawn_perspective(own, picture), picture);
    }));
  });
}

}  // namespace

Operator define_random_perspective() {
  return {
      .name = "random_perspective",
      .summary = "Shows the picture in a random perspective, or leaves it.",
      .details =
          "As in torchvision's RandomPerspective, each corner moves inwards by a random number of "
          "whole pixels along each axis, and the picture keeps its size. Corners that would fold "
          "the picture are drawn again.",
      .alpha = alpha_weights_color,
      .example = "random_perspective(0.5, 0.9)",
      .parameters =
          with_random_warp({{"distortion_scale", Parameter::Kind::number,
                             "The most that a corner moves, as a share of half the side.", true,
                             false, 0, 1, Number(0.5)},
                            probability_parameter("The probability that the picture is changed.")},
                           Interpolation::linear),
      .is_geometry = true,
      .is_random = true,
      .drawn_case = is_taken,
      .check = check_fill,
      .lower = lower_random_perspective,
  };
}

}  // namespace detail

Pipeline random_perspective(const Number& distortion_scale, const Number& p,
                            const RandomWarpOptions& options) {
  return detail::random_warp_step("random_perspective", {distortion_scale, p}, options);
}

}  // namespace pixfuse
