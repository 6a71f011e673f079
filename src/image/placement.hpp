#pragma once

#include <array>
#include <optional>

#include "image/region.hpp"

namespace pixfuse::detail {

/// Row by row. It takes the column (x, y, 1) to a multiple of another point's.
using Matrix3 = std::array<double, 9>;

/// The matrix that applies `second` first, and then `first`.
Matrix3 product(const Matrix3& first, const Matrix3& second);

/// A matrix's inverse is its adjugate over its determinant.
struct Adjugate {
  Matrix3 matrix;
  double determinant;
};
Adjugate adjugate_of(const Matrix3& matrix);

/// How a result lies on the picture that it was made from. Metadata is brought up to date from it.
struct Placement {
  /// For a warp, a transposition or a padding, given the matrix that leads back to the source.
  /// Pixels' centres lie at whole numbers in that matrix, as they do in the warps' arguments.
  static Placement of_warp(const Matrix3& to_source);
  static Placement of_region(const Region& region);
  /// For a resize from one size to another, of which the part `kept` is the result.
  static Placement of_resize(Size from, Size to, Rect kept);
  /// For a result whose pixels come from anywhere, as those of `remap` do.
  static Placement unknown();

  /// Follows one more step. `step` says how that step's result lies on the present result.
  void then(const Placement& step);

  /// Whether each pixel of the result lies where the source's does.
  [[nodiscard]] bool is_unchanged() const;
  /// The matrix that takes a point of the source to its place in the result, with pixels' centres
  /// at halves. Empty if there is none.
  [[nodiscard]] std::optional<Matrix3> transform() const;

  /// The inverse of `transform`.
  std::optional<Matrix3> to_source = Matrix3{1, 0, 0, 0, 1, 0, 0, 0, 1};
  /// How many of the source's columns and rows one pixel to the right in the result passes. Unlike
  /// `to_source`, it leaves out the rounding of a resized side, so that square pixels stay square.
  std::array<double, 2> across{1, 0};
  /// How many of the source's columns and rows one pixel down in the result passes.
  std::array<double, 2> down{0, 1};
  /// False after a warp that stretches some parts more than others. `across` and `down` then mean
  /// nothing.
  bool is_uniform = true;
  /// Whether the result shows all of the source the same way up, though perhaps at another size.
  bool shows_whole_input = true;
};

}  // namespace pixfuse::detail
