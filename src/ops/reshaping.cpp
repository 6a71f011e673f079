#include "ops/reshaping.hpp"

#include <algorithm>
#include <cmath>

#include "base/integers.hpp"
#include "image/check_view.hpp"
#include "plan/ycbcr.hpp"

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
  const auto reduce = [&](AxisScale& scale, bool starts_short) {
    scale.reduction = factor;
    scale.lacking = starts_short ? static_cast<int>(floor_mod(-scale.from, factor)) : 0;
  };
  reduce(resizing.across, step.reduction->starts_short_x);
  reduce(resizing.down, step.reduction->starts_short_y);
  return resizing;
}

void add_flip(Planner& planner, bool horizontal, bool vertical) {
  const Size size = planner.size();
  planner.select_region({horizontal ? size.width - 1 : 0, vertical ? size.height - 1 : 0, size,
                         horizontal ? -1 : 1, vertical ? -1 : 1});
}

void add_transposition(Planner& planner) {
  const Size size = planner.size();
  planner.reshape(Transposition{}, {size.height, size.width});
  Placement& placement = planner.pixel().outcome.placement;
  placement.then({0, 1}, {1, 0});
  placement.shows_whole_input = false;
}

void note_resizing(Planner& planner, Size from, Size to) {
  double across = 1.0 * from.width / to.width;
  double down = 1.0 * from.height / to.height;
  // Pixels stay square where the shape has changed only by the rounding of the shorter side.
  const bool is_wide = from.width >= from.height;
  const double longer = is_wide ? across : down;
  if (std::abs(is_wide ? from.height / longer - to.height : from.width / longer - to.width) < 1)
    across = down = longer;
  planner.pixel().outcome.placement.then({across, 0}, {0, down});
}

Parameter fill_parameter() {
  return {.name = "color",
          .kind = Parameter::Kind::color,
          .help =
              "What lies past the edge, instead of a border. Red, green and blue make a gray "
              "picture colour, and a colour with alpha gives the picture alpha.",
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

void add_padding(const Step& step, Planner& planner, Neighbourhood around, std::int32_t left,
                 std::int32_t top, Size size) {
  const Fill fill = fill_of(step, planner, around);
  planner.reshape(Padding{around, left, top, fill}, size);
  planner.pixel().outcome.placement.shows_whole_input = false;
}

}  // namespace pixfuse::detail
