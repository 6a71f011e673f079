#pragma once

// Parameters and lowering shared by the morphological steps.

#include <cmath>
#include <functional>
#include <utility>

#include "ir/constant_table.hpp"
#include "ops/neighbours.hpp"

namespace pixfuse::detail {

/// How far each row of the structuring element reaches to either side, from the middle row
/// outwards.
inline std::vector<std::int32_t> reaches_of(MorphologyShape shape, int radius_x, int radius_y) {
  std::vector<std::int32_t> reaches(radius_y + 1, radius_x);
  for (int y = 1; y <= radius_y && shape != MorphologyShape::square; ++y) {
    const double square = radius_y * radius_y;
    const double share = std::sqrt((square - y * y) * (1 / square));
    reaches[y] =
        shape == MorphologyShape::disk ? static_cast<int>(std::nearbyint(radius_x * share)) : 0;
  }
  return reaches;
}

/// Adds a dilation if `is_greatest`, and otherwise an erosion.
inline void add_morphology(const Step& step, Planner& planner, bool is_greatest) {
  const Neighbourhood around =
      neighbourhood(step, planner, step.whole_number("radius"),
                    static_cast<int>(number_or(step, "radius_y", "radius")));
  if (around.area() == 1) return;
  planner.filter(Morphology{around, is_greatest,
                            shared_words(reaches_of(step.choice<MorphologyShape>("shape"),
                                                    around.radius_x, around.radius_y))});
}

inline void add_opening(const Step& step, Planner& planner) {
  add_morphology(step, planner, false);
  add_morphology(step, planner, true);
}

inline void add_closing(const Step& step, Planner& planner) {
  add_morphology(step, planner, true);
  add_morphology(step, planner, false);
}

/// Sets colour to what the filters of `add_greater` make of it, less what those of `add_lesser` do.
inline void subtract_shapes(Planner& planner, const std::function<void()>& add_greater,
                            const std::function<void()>& add_lesser) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.prepare_to_filter();
  const std::optional<Value> alpha = std::exchange(pixel.alpha, std::nullopt);
  const Pixel own = pixel;
  add_greater();
  const std::vector<Value> greater = std::exchange(pixel, own).color;
  add_lesser();
  for (std::size_t c = 0; c < greater.size(); ++c)
    pixel.color[c] = planner.program().subtract(greater[c], pixel.color[c]);
  pixel.alpha = alpha;
}

/// Fills in the parameters, the check and the default alpha text of a morphological operator.
inline Operator morphological(Operator op) {
  constexpr int max_radius = 1024;
  op.alpha = op.alpha.empty() ? alpha_is_plain : op.alpha;
  op.parameters = with_border(
      {radius_parameter(max_radius,
                        "How many pixels the shape reaches on each side of its centre."),
       radius_y_parameter(max_radius),
       {.name = "shape",
        .kind = Parameter::Kind::choice,
        .help =
            "The shape of the neighbourhood. The choices equal OpenCV's MORPH_RECT, MORPH_ELLIPSE "
            "and MORPH_CROSS, except that a disk one row high covers that whole row.",
        .choices = {"square", "disk", "cross"}}});
  op.check = check_border;
  return op;
}

inline Pipeline morphological_step(std::string_view name, const Number& radius,
                                   const MorphologyOptions& options) {
  return bordered_step(name, {radius, argument(options.radius_y), static_cast<int>(options.shape)},
                       options);
}

}  // namespace pixfuse::detail
