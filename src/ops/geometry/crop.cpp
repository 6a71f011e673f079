#include "ops/reshaping.hpp"

namespace pixfuse {
namespace detail {
namespace {

Region crop_of(const Step& step, Size own) {
  const Region part{step.whole_number("x"),
                    step.whole_number("y"),
                    {step.whole_number("width"), step.whole_number("height")}};
  const auto [width, height] = part.size;
  if (!step.item->knows_sizes()) return {0, 0, checked_size(step, width, height)};
  if (width > own.width - part.x || height > own.height - part.y) {
    fail(ErrorCode::invalid_argument,
         "crop: {}x{} at ({}, {}) must lie inside the picture, which is {}x{}", width, height,
         part.x, part.y, own.width, own.height);
  }
  return part;
}

void lower_crop(const Step& step, Planner& planner) {
  planner.select_region(per_item(step, crop_of));
}

}  // namespace

Operator define_crop() {
  using Kind = Parameter::Kind;
  return {
      .name = "crop",
      .summary = "Cuts a rectangle out of the picture.",
      .details =
          "The rectangle must lie inside the picture, and later steps treat its edges as the "
          "picture's edges. A filter before a crop computes only the pixels that the crop needs, "
          "on the CPU and on a GPU. Cropping costs no pass over memory of its own, unless the "
          "steps before it use the pixel's position.",
      .alpha = alpha_is_plain,
      .example = "crop(1, 1, 4, 2)",
      .parameters = {{"x", Kind::whole_number, "The column of the rectangle's left edge.", true,
                      true, 0, max_side},
                     {"y", Kind::whole_number, "The row of the rectangle's top edge.", true, true,
                      0, max_side},
                     {"width", Kind::whole_number, "The width of the rectangle, in pixels.", true,
                      true, 1, max_side},
                     {"height", Kind::whole_number, "The height of the rectangle, in pixels.", true,
                      true, 1, max_side}},
      .is_geometry = true,
      .lower = lower_crop,
  };
}

}  // namespace detail

Pipeline crop(const Number& x, const Number& y, const Number& width, const Number& height) {
  return detail::single_step("crop", {x, y, width, height});
}

}  // namespace pixfuse
