#pragma once

// Changes of colour as torchvision makes them, for the random steps. Integer results are truncated
// as they are there, and all results are clamped to the range from black to white.

#include "ops/define.hpp"

namespace pixfuse::detail {

// A factor of 1 changes nothing. A factor of 0 gives black, the mean gray of the whole picture,
// each pixel's own gray, and a blur, in that order.
void adjust_brightness(Real factor, Planner& planner);
void adjust_contrast(Real factor, Planner& planner);
void adjust_saturation(Real factor, Planner& planner);
/// The step must have the parameters of a border.
void adjust_sharpness(const Step& step, Real factor, Planner& planner);

/// Adds a share of a whole turn to each pixel's hue.
void adjust_hue(Real turns, Planner& planner);

/// Equalises each colour channel by Pillow's rule, at 8 bits.
void equalize_as_pillow(Planner& planner);

}  // namespace pixfuse::detail
