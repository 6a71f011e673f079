#include "ops/reshaping.hpp"
#include "plan/resizing.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_thumbnail(const Step& step, Planner& planner) {
  const Size own = unreduced_size(step, planner);
  const Size size = thumbnail_size(own, step.whole_number("size"));
  if (size == own && planner.knows_sizes()) return;
  const Resizing resizing = after_reduction(step, {{own.width, size.width, 0, size.width},
                                                   {own.height, size.height, 0, size.height},
                                                   Interpolant::lanczos,
                                                   Resizing::Style::antialiased,
                                                   planner.sample()});
  const Pixel& pixel = planner.pixel();
  planner.reshape(
      within({.weighted = pixel.alpha && !pixel.premultiplied}, resampling_for(resizing)), size);
  note_resizing(planner, own, size);
}

}  // namespace

Operator define_thumbnail() {
  return {
      .name = "thumbnail",
      .summary = "Shrinks the picture to fit a square, and never enlarges it.",
      .details =
          "It is resize with fit=contain and filter=lanczos. As the first step from file to file, "
          "it has a JPEG decoded at a half, a quarter or an eighth of its size, if that is still "
          "one and a half times the result's. The bytes then differ a little from those of the "
          "whole picture's thumbnail.",
      .alpha = "Colour is weighted by alpha, unless it is premultiplied.",
      .example = "thumbnail(64)",
      .parameters = {{"size", Parameter::Kind::whole_number, "The most that a side may be.", true,
                      true, 1, max_side}},
      .is_geometry = true,
      .lower = lower_thumbnail,
  };
}

}  // namespace detail

Pipeline thumbnail(const Number& size) {
  return detail::single_step("thumbnail", {size});
}

}  // namespace pixfuse
