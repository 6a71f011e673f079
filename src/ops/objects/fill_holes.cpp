#include "ops/objects/foreground.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_fill_holes(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.prepare_to_filter();
  ProgramBuilder& program = planner.program();
  Pixel zeros = foreground_of(pixel);
  zeros.color[0] = program.subtract(
      zeros.full(), program.above(zeros.color[0], planner.level(Sample::u8, 0), zeros.full()));
  // Where a blob's pixels may touch at their corners, a hole can't leak between two such pixels.
  const Labelling enclosed{
      {}, !joins_corners(step), math::BlobTest{0, max_area_of(step), math::BlobTest::Touching::no}};
  const Pixel holes = planner.global_filter(enclosed, zeros, gray8);
  pixel.change_levels(
      [&](Real v) { return choose(holes.level(holes.color[0]), pixel.white(), v); });
}

}  // namespace

Operator define_fill_holes() {
  return {
      .name = "fill_holes",
      .summary = "Makes white the holes in blobs.",
      .details =
          "A hole is a connected set of zeros that doesn't touch the picture's edge. Other pixels "
          "keep their values. For a mask, the result equals scipy.ndimage.binary_fill_holes.",
      .alpha = alpha_is_kept,
      .example = "gray | threshold(35%) | fill_holes",
      .parameters = {max_area_parameter("The most pixels in a hole that is filled."),
                     connectivity_parameter()},
      .check = [](const Step& step) { joins_corners(step); },
      .lower = lower_fill_holes,
  };
}

}  // namespace detail

Pipeline fill_holes(const FillOptions& options) {
  return detail::single_step("fill_holes",
                             {detail::argument(options.max_area), options.connectivity});
}

}  // namespace pixfuse
