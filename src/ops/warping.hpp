#pragma once

// What the steps that read between pixels share.

#include <array>

#include "ops/reshaping.hpp"

namespace pixfuse::detail {

/// The parameters, followed by filter, color, border, value and alpha.
std::vector<Parameter> with_interpolation(std::vector<Parameter> parameters,
                                          Border default_border = Border::replicate);
/// With the step's interpolation, and no mapping yet.
Warp warp_of(const Step& step, Planner& planner);
/// The warp of one item, whose matrix leads from a result of this size back to the picture.
Reshaping warped(Warp warp, const Matrix3& inverse, Size size);

/// warp_affine or warp_perspective, whose matrix has `count` numbers.
Operator matrix_warp(Operator op, int count);
Pipeline matrix_warp_step(std::string_view name, const NumberList& matrix,
                          const WarpOptions& options);

}  // namespace pixfuse::detail
