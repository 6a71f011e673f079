#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/integers.hpp"
#include "ir/constant_table.hpp"
#include "math/edge.hpp"
#include "ops/neighbours.hpp"

namespace pixfuse {
namespace detail {
namespace {

// The rate for which a Gaussian's weight at the distance d is 2^(-rate * d * d).
double bell_rate(double sigma) {
  return std::min(std::numbers::log2e / (2 * sigma * sigma), 1e30);
}

void lower_bilateral(const Step& step, Planner& planner) {
  constexpr int most_steps = 16;
  const double sigma_space = step.number("sigma_space");
  const int radius = step.has("radius")
                         ? step.whole_number("radius")
                         : std::max(static_cast<int>(std::nearbyint(1.5 * sigma_space)), 1);
  const auto step_pixels =
      static_cast<int>(std::max<std::int64_t>(ceil_div(radius, most_steps), 1));
  const int reach = radius / step_pixels * step_pixels;
  std::vector<std::int32_t> taps;
  for (int y = -reach; y <= reach; y += step_pixels) {
    for (int x = -reach; x <= reach; x += step_pixels) {
      if (const int square = x * x + y * y; square <= radius * radius)
        taps.insert(
            taps.end(),
            {x, y,
             math::to_bits(math::falloff(static_cast<float>(square * bell_rate(sigma_space))))});
    }
  }
  const double sigma_color = step.pixel_value("sigma_color", planner.white());
  // Floats are summed in the order of the slots, so the filter always gets RGB order. Otherwise
  // rounding would depend on the picture's channel order.
  const Channels order = std::exchange(planner.pixel().order, Channels::rgb);
  planner.filter(Bilateral{averaging(step, planner, reach, reach), shared_words(std::move(taps)),
                           static_cast<float>(bell_rate(sigma_color))});
  planner.pixel().order = order;
}

}  // namespace

Operator define_bilateral() {
  return {
      .name = "bilateral",
      .summary = "Blurs, but not across edges.",
      .details =
          "Each pixel becomes a weighted mean of the disk around it. A neighbour's weight is the "
          "product of two Gaussians: one of its distance from the centre, and one of its colour "
          "difference from the centre, summed over the channels. The filter is computed in floats, "
          "and for 8-bit samples is within 1 of OpenCV's bilateralFilter. Above a radius of 16 it "
          "reads only every ceil(radius / 16)th row and column, so the time stops growing.",
      .alpha = alpha_weights_color,
      .example = "bilateral(2, 10%)",
      .parameters = with_border_and_alpha(
          {{"sigma_space", Parameter::Kind::number,
            "The standard deviation of the Gaussian of distance, in pixels.", true, true, 0, 512},
           {"sigma_color", Parameter::Kind::pixel_value,
            "The standard deviation of the Gaussian of colour: the difference at which a weight "
            "has fallen to 61%.",
            true, true, 0},
           {"radius", Parameter::Kind::whole_number,
            "The radius of the disk, in pixels. By default it is 1.5 × sigma_space, rounded, and "
            "at least 1.",
            false, false, 0, 1024}}),
      .check = check_border,
      .lower = lower_bilateral,
  };
}

}  // namespace detail

Pipeline bilateral(const Number& sigma_space, const Number& sigma_color,
                   const BilateralOptions& options) {
  return detail::bordered_step(
      "bilateral", {sigma_space, sigma_color, detail::argument(options.radius)}, options);
}

}  // namespace pixfuse
