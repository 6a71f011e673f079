#pragma once

#include <optional>
#include <vector>

#include "ir/binding.hpp"

namespace pixfuse::detail {

// Which pixels a part of a result depends on. `Stage::needs` answers that for one stage.

/// Whether a stage's filter addresses its source freely, rather than row by row, and so needs all
/// of its source's window for any part of its result.
bool reads_source_whole(const Stage& stage);

/// The pixels of a source of this size that a filter reads to make the part `result` of its result.
/// For a local filter with a wrap border, they may pass the source's edges.
Rect source_pixels(const Filter& filter, Rect result, Size source);

/// The pixels of the picture `stage.fetched[index]` that a stage's programs fetch while they
/// process the part `out` of its domain. Empty if that depends on pixels or on positions, so that
/// they could be any.
std::optional<Rect> fetched_pixels(const Stage& stage, std::size_t index, Rect out,
                                   const ItemValues& values);

/// The rectangle, or all of an axis along which it passes an edge of a picture of this size.
Rect within(Size size, Rect rect);

/// Adds a rectangle of a picture to what is needed of that picture, or of its base if it is a
/// subview. `needed` has a rectangle for each of the plan's pictures.
void add_need(const Plan& plan, const ItemValues& values, PictureId picture, Rect rect,
              std::vector<Rect>& needed);

/// For each picture but the subviews, the pixels that these rows of the first output depend on.
/// Other outputs, and tables, are taken whole.
std::vector<Rect> needs_of(const Binding& binding, Interval result_rows);

/// Whether a strip of the result can be made from strips of the input and of the scratch pictures.
/// It can't if a stage measures, or may read anywhere in one of those.
bool can_run_in_strips(const Binding& binding);

}  // namespace pixfuse::detail
