#pragma once

// Helpers shared by the steps that measure a picture.

#include <string_view>

#include "ops/operator.hpp"

namespace pixfuse::detail {

inline constexpr std::string_view alpha_is_measured =
    "Measured as the last channel; it doesn't weight the others. Premultiplied colour is made "
    "straight first.";

/// Completes an operator that yields one number for each channel.
template <math::Statistic Which>
Operator measuring(Operator op) {
  op.measures = true;
  op.lower = [](const Step& /*step*/, Planner& planner) { planner.measure({Which}); };
  return op;
}

}  // namespace pixfuse::detail
