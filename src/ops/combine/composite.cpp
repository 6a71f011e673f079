#include "ops/combine/pairs.hpp"
#include "ops/define.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_composite(const Step& step, Planner& planner) {
  Pixel top = second_picture(step, "other", planner);
  planner.hold(top);
  ProgramBuilder& program = planner.program();
  const auto offset_back = [&](std::string_view axis) {
    return planner.number(per_item(step, [axis](const Step& own) { return -own.number(axis); }))
        .in(program);
  };
  const Value x = offset_back("x");
  const Value y = offset_back("y");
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
          "The other picture is drawn with its top left corner at (x, y). It may have any size, "
          "and whatever falls outside this picture is cut off. The blend is Porter and Duff's over "
          "operator, and is within 1 of Pillow's alpha_composite.",
      .alpha =
          "The other picture's alpha sets how much of it shows. The result has alpha if this "
          "picture does.",
      .example = "composite(canvas(16, 8, #ff000080), 4, 2)",
      .parameters = {other_parameter("The picture to lay on top."),
                     {.name = "x",
                      .kind = Parameter::Kind::whole_number,
                      .help = "The column at which the other picture's left edge is placed.",
                      .positional = true,
                      .lowest = -(1 << 24),
                      .highest = 1 << 24,
                      .fallback = Number(0)},
                     {.name = "y",
                      .kind = Parameter::Kind::whole_number,
                      .help = "The row at which the other picture's top edge is placed.",
                      .positional = true,
                      .lowest = -(1 << 24),
                      .highest = 1 << 24,
                      .fallback = Number(0)},
                     {.name = "opacity",
                      .kind = Parameter::Kind::number,
                      .help = "The factor by which the other picture's alpha is multiplied.",
                      .lowest = 0,
                      .highest = 1,
                      .fallback = Number(1)}},
      .second = SecondPicture::colors,
      .lower = lower_composite,
  };
}

}  // namespace detail

Pipeline composite(const ImageArgument& other, const Number& x, const Number& y,
                   const Number& opacity) {
  return detail::single_step("composite", {detail::argument(other), x, y, opacity});
}

}  // namespace pixfuse
