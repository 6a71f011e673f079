#include "ops/reshaping.hpp"

#include <algorithm>
#include <cmath>

#include "core/check_view.hpp"
#include "core/integers.hpp"

namespace pixfuse::detail {

Size checked_size(const Step& step, const Planner& planner, double width, double height) {
  if (!planner.knows_sizes()) {
    const auto made_up = [](double side) {
      return static_cast<int>(std::clamp(side, 1.0, 16384.0));
    };
    return {made_up(width), made_up(height)};
  }
  if (!(std::max(width, height) <= longest_side)) {
    fail(ErrorCode::limit_exceeded, "{}: the result would be {}x{}; a side may be {}",
         step.op->name, width, height, longest_side);
  }
  return {static_cast<std::int32_t>(width), static_cast<std::int32_t>(height)};
}

std::array<double, 2> fitted_size(Size picture, Size box, bool covers) {
  const std::int64_t across = std::int64_t{box.width} * picture.height;
  const std::int64_t down = std::int64_t{box.height} * picture.width;
  const auto other_side = [](std::int64_t product, std::int64_t side) {
    const std::int64_t rounded = (2 * product + side) / (2 * side);
    return std::max(static_cast<double>(rounded), 1.0);
  };
  if (box.height == 0 || (box.width > 0 && (across < down) != covers))
    return {1.0 * box.width, other_side(across, picture.width)};
  return {other_side(down, picture.height), 1.0 * box.height};
}

Size thumbnail_size(Size picture, std::int32_t longest) {
  if (std::max(picture.width, picture.height) <= longest) return picture;
  const auto [width, height] = fitted_size(picture, {longest, longest});
  return {static_cast<std::int32_t>(width), static_cast<std::int32_t>(height)};
}

std::array<double, 2> resized_sides(const Step& step, Size picture) {
  if (step.has("scale")) {
    const auto scaled = [&](int side) {
      return std::max(std::floor(side * step.number("scale") + 0.5), 1.0);
    };
    return {scaled(picture.width), scaled(picture.height)};
  }
  const Size box = box_of(step);
  const Fit fit = step.choice<Fit>("fit");
  if (fit == Fit::stretch && box.width > 0 && box.height > 0)
    return {1.0 * box.width, 1.0 * box.height};
  return fitted_size(picture, box, fit == Fit::cover);
}

Size box_of(const Step& step) {
  const auto side = [&](std::string_view name) {
    return step.has(name) ? step.whole_number(name) : 0;
  };
  return {side("width"), side("height")};
}

Size unreduced_size(const Step& step, Planner& planner) {
  const Size own = planner.size();
  return step.reduction ? step.reduction->whole : own;
}

Resizing after_reduction(const Step& step, Resizing resizing) {
  if (!step.reduction) return resizing;
  const int factor = step.reduction->factor;
  const auto reduce = [&](Stretch& stretch, bool starts_short) {
    stretch.reduction = factor;
    stretch.lacking = starts_short ? static_cast<int>(floor_mod(-stretch.from, factor)) : 0;
  };
  reduce(resizing.across, step.reduction->starts_short_x);
  reduce(resizing.down, step.reduction->starts_short_y);
  return resizing;
}

void add_flip(Planner& planner, bool horizontal, bool vertical) {
  const Size size = planner.size();
  planner.frame({horizontal ? size.width - 1 : 0, vertical ? size.height - 1 : 0, size,
                 horizontal ? -1 : 1, vertical ? -1 : 1});
}

void add_transposition(Planner& planner) {
  const Size size = planner.size();
  planner.reshape(Transposition{}, {size.height, size.width});
}

void add_padding(const Step& step, Planner& planner, Neighbourhood around, std::int32_t left,
                 std::int32_t top, Size size) {
  Padding padding{around, left, top};
  padding.fill.fill(around.border_value);
  if (step.has("color")) {
    Pixel& pixel = planner.pixel();
    const Sample sample = planner.sample();
    std::vector<double> color = step.values("color", sample);
    const bool has_alpha = color.size() % 2 == 0;
    const double alpha = has_alpha ? color.back() : full_scale(sample);
    if (has_alpha) color.pop_back();
    if (color.size() == 3) pixel.spread();
    if (has_alpha && !pixel.alpha) pixel.alpha = pixel.full();
    const Slots slots = slots_of(pixel.format());
    for (std::size_t c = 0; c < pixel.color.size(); ++c) {
      const double share = pixel.premultiplied ? alpha / full_scale(sample) : 1;
      padding.fill[slots.color[c]] =
          sample_immediate(step, "color", color[c % color.size()] * share, sample);
    }
    if (pixel.alpha) padding.fill[slots.alpha] = sample_immediate(step, "color", alpha, sample);
    padding.border = math::Edge::constant;
  }
  planner.reshape(padding, size);
}

}  // namespace pixfuse::detail
