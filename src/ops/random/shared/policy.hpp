#pragma once

// The changes that `trivial_augment` and `rand_augment` draw from, as torchvision defines them.

#include "ops/define.hpp"

namespace pixfuse::detail {

/// How many changes a policy chooses among.
inline constexpr int policy_changes = 14;

/// The strongest form of each change.
struct PolicyLimits {
  double shear;         ///< The slope.
  double shift_pixels;  ///< A shift is this many pixels, and `shift_share` of the side.
  double shift_share;
  double degrees;
  double enhancement;  ///< How far a factor of brightness, or its like, lies from 1.
  double dropped_bits;
};

/// Lowers one of the changes, by its number. `strength` gives a bound step's share of the limits,
/// from 0 to 1. The change's direction is drawn from `part`. The step must have the parameters of a
/// warp.
void lower_policy_change(const Step& step, int change, const PolicyLimits& limits,
                         double (*strength)(const Step& step), std::uint64_t part,
                         Planner& planner);

Parameter magnitude_bins_parameter();

}  // namespace pixfuse::detail
