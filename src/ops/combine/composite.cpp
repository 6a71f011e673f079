#include "base/integers.hpp"
#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

// The column or the row of the top picture's corner. `part` counts the anchor's thirds of that
// axis, and `room` is how much longer the picture beneath is.
double corner_at(int part, std::int64_t room, double margin) {
  return part == 0   ? margin
         : part == 1 ? static_cast<double>(floor_div(room, 2)) + margin
                     : static_cast<double>(room) - margin;
}

void lower_composite(const Step& step, Planner& planner) {
  Pixel top = second_picture(step, "other", planner);
  planner.hold(top);
  ProgramBuilder& program = planner.program();
  const int anchor = step.choice<int>("anchor");
  const auto offset_back = [&](std::string_view margin, int part, std::int32_t Size::*side) {
    if (part == 0)
      return planner.number(per_item(step, [=](const Step& own) { return -own.number(margin); }));
    return planner.number_by_sizes(
        top.domain, per_item(step, [=](const Step& own, Size beneath, Size above) {
          return -corner_at(part, beneath.*side - above.*side, own.number(margin));
        }));
  };
  const Value x = offset_back("x", anchor % 3, &Size::width).in(program);
  const Value y = offset_back("y", anchor / 3, &Size::height).in(program);
  std::vector<Value> channels = top.channels();
  const Real is_inside(program, program.presence(channels[0], math::Reach::relative, x, y));
  for (Value& value : channels)
    value = program.fetch(value, math::Reach::relative, math::Edge::constant, x, y);
  top.set_channels(channels);
  top.unpremultiply();
  if (!planner.pixel().is_data()) top.require_picture();
  const Real cover =
      (top.alpha ? top.alpha_share() : is_inside) * number_argument(step, "opacity", planner);
  top = in_units_of(planner.pixel(), top);

  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  const Real showing = pixel.alpha_share() * (1 - cover);
  weigh_colors(pixel, showing, top, cover);
  if (pixel.alpha) pixel.alpha = pixel.from_alpha_share(showing + cover);
}

}  // namespace

Operator define_composite() {
  return {
      .name = "composite",
      .summary = "Lays another picture over this one.",
      .details =
          "The other picture is drawn with its top left corner at (x, y), or at an anchor: "
          "composite($logo, 10, 10, anchor=bottom_right) leaves 10 pixels to its right and below "
          "it. It may have any size, "
          "and whatever falls outside this picture is cut off. The blend is Porter and Duff's over "
          "operator, and is within 1 of Pillow's alpha_composite.",
      .alpha =
          "The other picture's alpha sets how much of it shows. The result has alpha if this "
          "picture does.",
      .example = "composite(canvas(16, 8, #ff000080), 4, 2)",
      .parameters = {other_parameter("The picture to lay on top."),
                     {.name = "x",
                      .kind = Parameter::Kind::whole_number,
                      .help = "How many pixels the other picture is moved to the right, or to the "
                              "left from an anchor on the right.",
                      .positional = true,
                      .lowest = -(1 << 24),
                      .highest = 1 << 24,
                      .fallback = Number(0)},
                     {.name = "y",
                      .kind = Parameter::Kind::whole_number,
                      .help = "How many pixels the other picture is moved down, or up from an "
                              "anchor at the bottom.",
                      .positional = true,
                      .lowest = -(1 << 24),
                      .highest = 1 << 24,
                      .fallback = Number(0)},
                     {.name = "opacity",
                      .kind = Parameter::Kind::number,
                      .help = "The factor by which the other picture's alpha is multiplied.",
                      .lowest = 0,
                      .highest = 1,
                      .fallback = Number(1)},
                     {.name = "anchor",
                      .kind = Parameter::Kind::choice,
                      .help = "The corner, the middle of a side, or the centre at which the two "
                              "pictures are aligned, before x and y move the other one.",
                      .choices = {"top_left", "top", "top_right", "left", "center", "right",
                                  "bottom_left", "bottom", "bottom_right"}}},
      .second = SecondPicture::colors,
      .lower = lower_composite,
  };
}

}  // namespace detail

Pipeline composite(const ImageArgument& other, const Number& x, const Number& y,
                   const Number& opacity) {
  return detail::single_step("composite", {detail::argument(other), x, y, opacity});
}

Pipeline composite_at(const ImageArgument& other, Anchor anchor, const Number& x, const Number& y,
                      const Number& opacity) {
  return detail::single_step("composite",
                             {detail::argument(other), x, y, opacity, static_cast<int>(anchor)});
}

}  // namespace pixfuse
