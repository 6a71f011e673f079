#pragma once

// What the steps that move pixels share.

#include <array>
#include <cstdint>

#include "ops/neighbours.hpp"
#include "plan/resizing.hpp"

namespace pixfuse::detail {

/// Throws if a picture can't have this size, unless the step's item has made-up sizes.
Size checked_size(const Step& step, double width, double height);

/// The greatest size of the picture's shape within `box`, whose sides may be 0 for any; or with
/// `covers`, the least that covers it. The other side is rounded, and is at least 1.
std::array<double, 2> fitted_size(Size picture, Size box, bool covers = false);

Size thumbnail_size(Size picture, std::int32_t longest);
/// What a resize makes of the picture, before it is cropped or padded.
std::array<double, 2> resized_sides(const Step& step, Size picture);
/// The width and height that a step was given, with 0 for either that it wasn't.
Size box_of(const Step& step);

/// The size that the step's picture had before a decoder reduced it. If none did, that is `own`.
Size unreduced_size(const Step& step, Size own);
/// A resizing from that size, as one of the picture that there is.
Resizing after_reduction(const Step& step, Resizing resizing);

/// How a resizing's result lies on the picture, as that was before any reduction.
Placement placement_of(const Resizing& resizing);
/// The resize of a bound step's item.
Reshaping resized(const Step& step, const Resizing& resizing, const Neighbourhood& around);

void add_flip(Planner& planner, bool horizontal, bool vertical);
void add_transposition(Planner& planner);
/// The parameter `color` of a step that paints what lies past the edge.
Parameter fill_parameter();
/// Throws if the step has a `color` and chooses another border too.
void check_fill(const Step& step);
/// The pixel of a constant border: the step's `color`, or else the border's value in every channel.
/// A colour makes the border constant, and gives the picture colour or alpha if it needs them.
Fill fill_of(const Step& step, Planner& planner, Neighbourhood& around);

/// The part of a `Padding` that all items share: the step's border, or the colour of its bars.
Padding padding_of(const Step& step, Planner& planner, Neighbourhood around);
/// The padding of one item, whose picture comes to lie at (left, top) in a result of this size.
Reshaping padded(Padding padding, std::int32_t left, std::int32_t top, Size size);

}  // namespace pixfuse::detail
