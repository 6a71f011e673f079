#include <utility>

#include "ops/morphology/shapes.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_morph_gradient(const Step& step, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.prepare_to_filter();
  const std::optional<Value> alpha = std::exchange(pixel.alpha, std::nullopt);
  const Pixel own = pixel;
  add_morphology(step, planner, true);
  const std::vector<Value> greatest = std::exchange(pixel, own).color;
  add_morphology(step, planner, false);
  for (std::size_t c = 0; c < greatest.size(); ++c)
    pixel.color[c] = planner.program().subtract(greatest[c], pixel.color[c]);
  pixel.alpha = alpha;
}

}  // namespace

Operator define_morph_gradient() {
  return morphological({
      .name = "morph_gradient",
      .summary = "Outlines shapes by subtracting the erosion from the dilation.",
      .details = "Each colour sample becomes the maximum of its neighbourhood minus the minimum. "
                 "The colour channels equal OpenCV's MORPH_GRADIENT.",
      .alpha = alpha_is_kept,
      .example = "morph_gradient(1)",
      .lower = lower_morph_gradient,
  });
}

}  // namespace detail

Pipeline morph_gradient(const Number& radius, const MorphologyOptions& options) {
  return detail::morphological_step("morph_gradient", radius, options);
}

}  // namespace pixfuse
