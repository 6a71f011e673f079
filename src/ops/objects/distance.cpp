#include "ops/objects/foreground.hpp"

namespace pixfuse {
namespace detail {

Operator define_distance() {
  return {
      .name = "distance",
      .summary = "Gives each pixel its Euclidean distance to the nearest 0.",
      .details =
          "The result is gray32f, in pixels. What lies past the picture's edge doesn't count as 0, "
          "so a picture with no 0 gives infinity. Below 4096 the result is exactly "
          "scipy.ndimage.distance_transform_edt's, rounded to a float, and beyond that it may "
          "differ in the last bit. The picture may have up to 2^31 - 1 pixels.",
      .alpha = alpha_is_dropped_unread,
      .example = "gray | threshold(35%) | distance",
      .takes_labels = true,
      .lower =
          [](const Step& /*step*/, Planner& planner) {
            planner.pixel() =
                planner.global_filter(DistanceTransform{}, foreground_of(planner.pixel()), gray32f);
          },
  };
}

}  // namespace detail

Pipeline distance() {
  return detail::single_step("distance");
}

}  // namespace pixfuse
