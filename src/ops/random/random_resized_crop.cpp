#include "ops/random/shared/drawing.hpp"

namespace pixfuse {
namespace detail {
namespace {

Region drawn_part(const Step& step, Size own) {
  RandomStream random = step.draws();
  const std::vector<double> scale = step.values("scale");
  const std::vector<double> ratio = step.values("ratio");
  for (int tries = 0; tries < 10; ++tries) {
    const auto [width, height] = draw_sides(random, scale, ratio, own);
    if (width >= 1 && width <= own.width && height >= 1 && height <= own.height)
      return draw_place(random, {static_cast<int>(width), static_cast<int>(height)}, own);
  }
  const auto side = [](double length, std::int32_t most) {
    return static_cast<std::int32_t>(std::clamp<double>(std::nearbyint(length), 1, most));
  };
  const Size size{side(own.height * ratio[1], own.width), side(own.width / ratio[0], own.height)};
  return {(own.width - size.width) / 2, (own.height - size.height) / 2, size};
}

void lower_random_resized_crop(const Step& step, Planner& planner) {
  planner.select_region(per_item(step, drawn_part));
  const Number width = *step.find<Number>("width");
  const auto* const height = step.find<Number>("height");
  lower_part(step, "resize",
             {width,
              height != nullptr ? *height : width,
              {},
              step.choice<int>("filter"),
              {},
              {},
              {},
              step.choice<int>("match")},
             planner);
}

}  // namespace

Operator define_random_resized_crop() {
  return {
      .name = "random_resized_crop",
      .summary = "Cuts out a random part of the picture, and resizes it.",
      .details =
          "As in torchvision's RandomResizedCrop, the part's area is uniform within scale, and the "
          "logarithm of its shape within ratio. If ten tries don't fit the picture, the largest "
          "part in the middle that has an allowed shape is taken. The resize is antialiased.",
      .alpha = alpha_weights_color,
      .example = "random_resized_crop(64)",
      .parameters = with_size(
          {range_parameter("scale", "The range of the part's share of the picture's area.", 0.08,
                           1),
           range_parameter("ratio", "The range of the part's width divided by its height.", 0.75,
                           4.0 / 3),
           {.name = "filter",
            .kind = Parameter::Kind::choice,
            .help = "The resampling filter, as in resize.",
            .choices = {"linear", "nearest", "area", "cubic", "lanczos"}},
           {.name = "match",
            .kind = Parameter::Kind::choice,
            .help = "Which library's resize to reproduce exactly, as in resize.",
            .choices = resize_match_names()}}),
      .is_geometry = true,
      .is_random = true,
      .check = check_scale_and_ratio,
      .lower = lower_random_resized_crop,
  };
}

}  // namespace detail

Pipeline random_resized_crop(const Number& width, const std::optional<Number>& height,
                             const RandomResizedCropOptions& options) {
  using detail::argument;
  return detail::single_step(
      "random_resized_crop",
      {width, argument(height), argument(options.scale), argument(options.ratio),
       static_cast<int>(options.filter), static_cast<int>(options.match)});
}

}  // namespace pixfuse
