#include "image/placed_view.hpp"

#include <algorithm>

namespace pixfuse::detail {
namespace {

// Which of the `count` pixels at first, first + step and so on lie within `held`.
Interval visible_part(std::int32_t first, int step, std::int32_t count, Interval held) {
  const Interval steps =
      step > 0 ? held.moved_by(-first) : Interval{first - held.end + 1, first - held.begin + 1};
  const std::int32_t begin = std::clamp(steps.begin, 0, count);
  return {begin, std::clamp(steps.end, begin, count)};
}

}  // namespace

PlacedView window(const PlacedView& view, const Region& region) {
  const Rect held = view.held();
  const Interval columns = visible_part(region.x, region.step_x, region.size.width, held.columns);
  const std::int32_t left = region.x + region.step_x * columns.begin - view.x;
  if (view.period != 0) {
    return {subview(view, {left, 0, {columns.length(), view.height}, region.step_x}), columns.begin,
            view.y - region.y, region.size, view.period};
  }
  const Interval rows = visible_part(region.y, region.step_y, region.size.height, held.rows);
  const std::int32_t top = region.y + region.step_y * rows.begin - view.y;
  return {subview(view, {left, top, Rect{columns, rows}.size(), region.step_x, region.step_y}),
          columns.begin, rows.begin, region.size};
}

PlacedView part_of(const PlacedView& view, Rect rect) {
  const Region region = Region::of(rect);
  return {subview(view, {region.x - view.x, region.y - view.y, region.size}), region.x, region.y,
          view.whole};
}

}  // namespace pixfuse::detail
