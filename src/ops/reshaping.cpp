#include "ops/reshaping.hpp"

#include <algorithm>
#include <cmath>

#include "base/integers.hpp"
#include "image/check_view.hpp"
#include "plan/ycbcr.hpp"

namespace pixfuse::detail {

Size checked_size(const Step& step, double width, double height) {
  if (!step.item->knows_sizes()) {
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

Size unreduced_size(const Step& step, Size own) {
  return step.reduction ? step.reduction->whole : own;
}

Resizing after_reduction(const Step& step, Resizing resizing) {
  if (!step.reduction) return resizing;
  const int factor = step.reduction->factor;
  const auto reduce = [&](AxisScale& scale, bool starts_short) {
    scale.reduction = factor;
    scale.lacking = starts_short ? static_cast<int>(floor_mod(-scale.from, factor)) : 0;
  };
  reduce(resizing.across, step.reduction->starts_short_x);
  reduce(resizing.down, step.reduction->starts_short_y);
  return resizing;
}

Placement placement_of(const Resizing& resizing) {
  const auto kept = [](const AxisScale& axis) {
    return Interval{axis.first, axis.first + axis.count};
  };
  return Placement::of_resize({resizing.across.from, resizing.down.from},
                              {resizing.across.to, resizing.down.to},
                              {kept(resizing.across), kept(resizing.down)});
}

Reshaping resized(const Step& step, const Resizing& resizing, const Neighbourhood& around) {
  return {filter_for(resizing, around, step.item->is_in_batch),
          {resizing.across.count, resizing.down.count},
          placement_of(resizing)};
}

void add_flip(Planner& planner, bool horizontal, bool vertical) {
  planner.select_region([=](const Item& /*item*/, Size own) {
    return Region{horizontal ? own.width - 1 : 0, vertical ? own.height - 1 : 0, own,
                  horizontal ? -1 : 1, vertical ? -1 : 1};
  });
}

void add_transposition(Planner& planner) {
  planner.reshape([](const Item& /*item*/, Size own) {
    return Reshaping{
        Transposition{}, {own.height, own.width}, Placement::of_warp({0, 1, 0, 1, 0, 0, 0, 0, 1})};
  });
}

Parameter fill_parameter() {
  return {.name = "color",
          .kind = Parameter::Kind::color,
          .help =
              "A colour that fills the area past the picture's edges, in place of the border mode. "
              "An RGB colour turns a gray picture into a colour one, and a colour with alpha adds "
              "alpha to the picture.",
          .counts = {1, 2, 3, 4}};
}

void check_fill(const Step& step) {
  check_border(step);
  const int usual =
      std::ranges::find(step.op->parameters, "border", &Parameter::name)->default_choice();
  const auto border = step.choice<Border>("border");
  if (step.has("color") &&
      (step.has("value") || (border != static_cast<Border>(usual) && border != Border::constant)))
    fail(ErrorCode::invalid_pipeline, "{}: color is the border, so no other can be chosen",
         step.op->name);
}

Fill fill_of(const Step& step, Planner& planner, Neighbourhood& around) {
  Pixel& pixel = planner.pixel();
  const Sample sample = planner.sample();
  Fill fill{};
  fill.fill(around.border_value);
  if (pixel.alpha && pixel.outcome.has_8_bit_levels) {
    const double alpha =
        std::clamp(around.border_value / pixel.white(), 0.0, 1.0) * full_scale(sample);
    fill[slots_of(pixel.format()).alpha] = static_cast<std::int32_t>(std::lround(alpha));
  }
  if (step.has("color")) {
    std::vector<double> color = color_levels(step, "color", pixel);
    double alpha = full_scale(sample);
    if (pixel.is_data()) {
      if (color.size() != 1 && color.size() != pixel.color.size()) pixel.require_picture();
      alpha = color.back();
    } else if (color.size() % 2 == 0) {
      alpha = color.back();
      color.pop_back();
      if (!pixel.alpha) pixel.alpha = pixel.full();
    }
    if (color.size() == 3) pixel.spread();
    const Slots slots = slots_of(pixel.format());
    const double share = pixel.premultiplied ? alpha / full_scale(sample) : 1;
    for (std::size_t c = 0; c < (has_color(pixel.format()) ? 3U : 1U); ++c)
      fill[slots.color[c]] =
          sample_immediate(step, "color", color[c % color.size()] * share, sample);
    if (slots.alpha >= 0) fill[slots.alpha] = sample_immediate(step, "color", alpha, sample);
    around.border = math::Edge::constant;
  }
  if (pixel.video_codes) {
    const auto codes =
        Ycbcr(*pixel.video_codes)
            .encode(std::array{1.0 * fill[0], 1.0 * fill[1], 1.0 * fill[2]}, pixel.white());
    for (std::size_t c = 0; c < codes.size(); ++c)
      fill[c] = static_cast<std::int32_t>(std::min(std::floor(codes[c] + 0.5), pixel.white()));
  }
  return fill;
}

Padding padding_of(const Step& step, Planner& planner, Neighbourhood around) {
  const Fill fill = fill_of(step, planner, around);
  return {around, 0, 0, fill};
}

Reshaping padded(Padding padding, std::int32_t left, std::int32_t top, Size size) {
  padding.left = left;
  padding.top = top;
  return {padding, size, Placement::of_region({-left, -top, size})};
}

}  // namespace pixfuse::detail
