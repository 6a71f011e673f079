#include "ops/warping.hpp"

#include <algorithm>
#include <cmath>

namespace pixfuse::detail {
namespace {

Matrix3 matrix_argument(const Step& step) {
  Matrix3 matrix{0, 0, 0, 0, 0, 0, 0, 0, 1};
  std::ranges::copy(step.values("matrix"), matrix.begin());
  return matrix;
}

// Inverts the matrix, or throws if it is singular. A determinant so small that it could be rounding
// error counts as singular.
Matrix3 inverse_of(const Step& step, const Matrix3& m) {
  const auto at = [&](int row, int column) { return m[row % 3 * 3 + column % 3]; };
  auto [inverse, determinant] = adjugate_of(m);
  double terms = 0;
  for (int c = 0; c < 3; ++c) {
    terms += std::abs(at(2, c)) *
             (std::abs(at(0, c + 1) * at(1, c + 2)) + std::abs(at(0, c + 2) * at(1, c + 1)));
  }
  for (double& entry : inverse) entry /= determinant;
  if (!(std::abs(determinant) > 1e-14 * terms) ||
      !std::ranges::all_of(inverse, [](double entry) { return std::isfinite(entry); })) {
    fail(ErrorCode::invalid_pipeline,
         "{}: matrix is singular, or too extreme to invert; it must have an inverse",
         step.op->name);
  }
  return inverse;
}

void check_matrix_warp(const Step& step) {
  check_fill(step);
  if (!has_unbound_numbers(step)) inverse_of(step, matrix_argument(step));
}

void lower_matrix_warp(const Step& step, Planner& planner) {
  const Warp warp = warp_of(step, planner);
  const bool is_inverse = is_on(step, "inverse");
  planner.reshape(per_item(step, [=](const Step& own, Size picture) {
    const Matrix3 matrix = matrix_argument(own);
    return warped(warp, is_inverse ? matrix : inverse_of(own, matrix),
                  checked_size(own, own.has("width") ? own.number("width") : picture.width,
                               own.has("height") ? own.number("height") : picture.height));
  }));
}

// Whether the matrix is affine, and fixed point with 32 fractional bits can hold the source
// position of every pixel of the result to within a thousandth of a pixel.
bool fits_fixed_point(const Matrix3& m, Size size) {
  const auto farthest = [&](int row) {
    return std::abs(m[row]) * size.width + std::abs(m[row + 1]) * size.height +
           std::abs(m[row + 2]);
  };
  return m[6] == 0 && m[7] == 0 && m[8] == 1 && std::max(size.width, size.height) <= 1 << 16 &&
         std::max(farthest(0), farthest(3)) < math::farthest_place;
}

}  // namespace

std::vector<Parameter> with_interpolation(std::vector<Parameter> parameters,
                                          Border default_border) {
  parameters.push_back(
      {.name = "filter",
       .kind = Parameter::Kind::choice,
       .help = "How values between pixels are interpolated. The cubic filter has a = -0.75.",
       .choices = {"linear", "nearest", "cubic"}});
  parameters.push_back(fill_parameter());
  parameters = with_border_and_alpha(std::move(parameters));
  std::ranges::find(parameters, "border", &Parameter::name)->fallback =
      static_cast<int>(default_border);
  return parameters;
}

Warp warp_of(const Step& step, Planner& planner) {
  const auto filter = step.choice<Interpolation>("filter");
  Neighbourhood around = neighbourhood(step, planner);
  const Fill fill = fill_of(step, planner, around);
  // The fill may have given the picture alpha.
  around.weighted = averaging(step, planner).weighted;
  Warp warp{around, fill};
  warp.taps = filter == Interpolation::nearest ? 1 : filter == Interpolation::linear ? 2 : 4;
  warp.weighted = warp.weighted && warp.taps > 1;
  return warp;
}

Reshaping warped(Warp warp, const Matrix3& inverse, Size size) {
  std::ranges::copy(inverse, std::begin(warp.mapping.matrix));
  const bool is_fixed = fits_fixed_point(inverse, size);
  warp.mapping.kind = is_fixed ? math::Mapping::Kind::affine : math::Mapping::Kind::projective;
  for (int i = 0; i < 6 && is_fixed; ++i) warp.mapping.fixed[i] = std::llround(inverse[i] * 0x1p32);
  return {warp, size, Placement::of_warp(inverse)};
}

Operator matrix_warp(Operator op, int count) {
  op.alpha = alpha_weights_color;
  op.parameters = with_interpolation(
      {{.name = "matrix",
        .kind = Parameter::Kind::numbers,
        .help = "The matrix, row by row, that maps a position (x, y, 1) in the input to its "
                "position in the result.",
        .positional = true,
        .required = true,
        .counts = {count}},
       side_parameter("width",
                      "The width of the result, in pixels. By default it is the input's width.",
                      true),
       side_parameter("height",
                      "The height of the result, in pixels. By default it is the input's height.",
                      true),
       switch_parameter("inverse",
                        "Whether the matrix maps positions in the result to the input, rather than "
                        "the input to the result.",
                        false)});
  op.is_geometry = true;
  op.check = check_matrix_warp;
  op.lower = lower_matrix_warp;
  return op;
}

Pipeline matrix_warp_step(std::string_view name, const NumberList& matrix,
                          const WarpOptions& options) {
  return bordered_step(
      name,
      {List{matrix.items()}, argument(options.width), argument(options.height),
       options.inverse ? 1 : 0, static_cast<int>(options.filter), argument(options.color)},
      options);
}

}  // namespace pixfuse::detail
