#include "ops/neighbours.hpp"

namespace pixfuse {
namespace detail {
namespace {

void lower_box_blur(const Step& step, Planner& planner) {
  add_box_blur(averaging(step, planner, step.whole_number("radius"),
                         static_cast<int>(number_or(step, "radius_y", "radius"))),
               planner);
}

}  // namespace

Operator define_box_blur() {
  return {
      .name = "box_blur",
      .summary = "Replaces each pixel with the mean of the square around it.",
      .details =
          "The square is 2 × radius + 1 pixels on a side. For integers the mean is exact, and is "
          "then rounded with halves up. Floats are summed in a fixed order within each window, so "
          "a huge value or a NaN affects only the windows that contain it.",
      .alpha = alpha_weights_color,
      .example = "box_blur(5, border=reflect101)",
      .parameters = with_border_and_alpha(
          {radius_parameter(max_box_radius,
                            "How many pixels the window reaches on each side of its centre."),
           radius_y_parameter(max_box_radius)}),
      .check = check_border,
      .lower = lower_box_blur,
  };
}

}  // namespace detail

Pipeline box_blur(const Number& radius, const BlurOptions& options) {
  return detail::bordered_step("box_blur", {radius, {}}, options);
}

Pipeline box_blur_xy(const Number& radius_x, const Number& radius_y, const BlurOptions& options) {
  return detail::bordered_step("box_blur", {radius_x, radius_y}, options);
}

}  // namespace pixfuse
