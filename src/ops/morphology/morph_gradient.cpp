#include <utility>

#include "ops/morphology/shapes.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_morph_gradient(const Step& step, Planner& planner) {
  planner.prepare_to_filter();
  Pixel& pixel = planner.pixel();
  const Pixel own = pixel;
  add_extreme(step, planner, true);
  std::vector<Value> channels = std::exchange(pixel, own).channels();
  add_extreme(step, planner, false);
  for (std::size_t c = 0; c < channels.size(); ++c)
    channels[c] = planner.program().subtract(channels[c], pixel.channels()[c]);
  pixel.set_channels(channels);
}

}  // namespace

Operator define_morph_gradient() {
  return morphological({
      .name = "morph_gradient",
      .summary = "Outlines shapes: the greatest value around each sample, less the least.",
      .details = "It equals OpenCV's MORPH_GRADIENT.",
      .alpha = "A plain channel, so an opaque picture becomes transparent; drop_alpha first, or "
               "add opaque.",
      .example = "morph_gradient(1)",
      .lower = lower_morph_gradient,
  });
}

}  // namespace detail

Pipeline morph_gradient(const Number& radius, const MorphologyOptions& options) {
  return detail::morphological_step("morph_gradient", radius, options);
}

}  // namespace pixfuse
