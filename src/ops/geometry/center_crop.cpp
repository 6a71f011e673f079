#include <cmath>

#include "ops/reshaping.hpp"

namespace pixfuse {
namespace detail {
namespace {

Region middle_of(const Step& step, Size own) {
  const Size wanted = square_or_box_of(step);
  const Size size = checked_size(step, wanted.width, wanted.height);
  const auto start = [&](std::int32_t side, std::int32_t kept) {
    const double half = (side - kept) / 2.0;
    if (step.choice<CropMatch>("match") == CropMatch::transformers) return std::floor(half);
    return half < 0 ? std::ceil(half) : std::nearbyint(half);
  };
  return {static_cast<std::int32_t>(start(own.width, size.width)),
          static_cast<std::int32_t>(start(own.height, size.height)), size};
}

void lower_center_crop(const Step& step, Planner& planner) {
  crop_with_padding(step, per_item(step, middle_of), {.border = math::Edge::constant}, planner);
}

}  // namespace

Operator define_center_crop() {
  return {
      .name = "center_crop",
      .summary = "Cuts out the middle of the picture.",
      .details =
          "A picture that is too small is padded on both sides. The result equals torchvision's "
          "CenterCrop.",
      .alpha = alpha_is_plain,
      .example = "center_crop(48)",
      .parameters = with_size(
          {{.name = "color",
            .kind = Parameter::Kind::color,
            .help = "The colour around a picture that is too small. By default every channel, "
                    "alpha included, is 0.",
            .counts = {1, 2, 3, 4}},
           {.name = "match",
            .kind = Parameter::Kind::choice,
            .help = "Whose rounding to follow when the two margins can't be equal. torchvision "
                    "rounds the first margin to an even number, and transformers rounds it down.",
            .choices = {"torchvision", "transformers"}}}),
      .is_geometry = true,
      .lower = lower_center_crop,
  };
}

}  // namespace detail

Pipeline center_crop(const Number& width, const std::optional<Number>& height,
                     const CenterCropOptions& options) {
  using detail::argument;
  return detail::single_step("center_crop", {width, argument(height), argument(options.color),
                                             static_cast<int>(options.match)});
}

}  // namespace pixfuse
