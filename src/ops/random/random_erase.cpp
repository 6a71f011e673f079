#include "ops/random/shared/drawing.hpp"

namespace pixfuse {
namespace detail {
namespace {

// The rectangle that the item erases, which may be empty.
Rect drawn_erasure(const Step& step, Size own) {
  if (is_taken(step) == 0) return {};
  RandomStream random = step.draws(1);
  const std::vector<double> scale = step.values("scale");
  const std::vector<double> ratio = step.values("ratio");
  for (int tries = 0; tries < 10; ++tries) {
    const auto [height, width] = draw_sides(random, scale, ratio, own);
    if (width < own.width && height < own.height)
      return draw_place(random, {static_cast<int>(width), static_cast<int>(height)}, own).bounds();
  }
  return {};
}

void lower_random_erase(const Step& step, Planner& planner) {
  const auto is_within = [&](Opcode place, Interval Rect::*axis) {
    const auto end = [&](std::int32_t Interval::*which) {
      return planner.number_by_size(per_item(step, [=](const Step& own, Size picture) -> double {
        return drawn_erasure(own, picture).*axis.*which;
      }));
    };
    const Real first = end(&Interval::begin);
    const Real past = end(&Interval::end);
    return (planner.position(place) >= first) * (planner.position(place) < past);
  };
  const Real is_across = is_within(Opcode::x, &Rect::columns);
  const Real is_erased = is_across * is_within(Opcode::y, &Rect::rows);
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  const bool is_noise = step.find<int>("value") != nullptr;
  const Real value = is_noise ? Real() : level_argument(step, "value", planner);
  for (std::size_t c = 0; c < pixel.color.size(); ++c) {
    const Real filling = is_noise ? normal_noise(step, c, planner) * pixel.white() : value;
    pixel.color[c] = pixel.from_level(choose(is_erased, filling, pixel.level(pixel.color[c])));
  }
}

}  // namespace

Operator define_random_erase() {
  return {
      .name = "random_erase",
      .summary = "Fills a random rectangle, or leaves the picture.",
      .details =
          "As in torchvision's RandomErasing, the rectangle's area is uniform within scale, and "
          "the logarithm of its shape within ratio. If ten tries don't fit the picture, nothing is "
          "erased. After normalize, a value of 0 is the mean colour.",
      .alpha = alpha_is_kept,
      .example = "random_erase(0.9)",
      .parameters =
          {probability_parameter("The probability that a rectangle is erased."),
           range_parameter("scale", "The range of the rectangle's share of the picture's area.",
                           0.02, 0.33),
           range_parameter("ratio", "The range of the rectangle's height divided by its width.",
                           0.3, 3.3),
           {.name = "value",
            .kind = Parameter::Kind::pixel_value,
            .help = "The value of each colour channel in the rectangle. random gives normal noise "
                    "whose deviation is full scale, which suits a normalized picture.",
            .fallback = Number(0),
            .choices = {"random"}}},
      .is_random = true,
      .check = check_scale_and_ratio,
      .lower = lower_random_erase,
  };
}

}  // namespace detail

Pipeline random_erase(const Number& p, const RandomEraseOptions& options) {
  using detail::argument;
  return detail::single_step(
      "random_erase", {p, argument(options.scale), argument(options.ratio),
                       options.random_value ? detail::Argument(0) : argument(options.value)});
}

}  // namespace pixfuse
