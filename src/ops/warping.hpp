#pragma once

// Parameters and lowering shared by the warps, which interpolate between pixels.

#include <array>

#include "ops/reshaping.hpp"

namespace pixfuse::detail {

/// Appends `filter`, `color`, `border`, `value` and `alpha` to the parameters.
std::vector<Parameter> with_interpolation(std::vector<Parameter> parameters,
                                          Border default_border = Border::replicate);
/// A warp with the step's interpolation, border and fill. The caller sets its mapping.
Warp warp_of(const Step& step, Planner& planner);
/// Completes a warp for one item. `inverse` maps positions in a result of this size back to the
/// source picture.
Reshaping warped(Warp warp, const Matrix3& inverse, Size size);

/// Fills in what `warp_affine` and `warp_perspective` share. The matrix has `count` numbers.
Operator matrix_warp(Operator op, int count);
Pipeline matrix_warp_step(std::string_view name, const NumberList& matrix,
                          const WarpOptions& options);

}  // namespace pixfuse::detail
