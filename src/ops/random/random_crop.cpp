#include "ops/random/shared/drawing.hpp"

namespace pixfuse {
namespace detail {
namespace {

Region drawn_window(const Step& step, Size own) {
  const Size wanted = square_or_box_of(step);
  const Size size = checked_size(step, wanted.width, wanted.height);
  const bool grows = is_on(step, "pad_if_needed") || !step.item->knows_sizes();
  RandomStream random = step.draws();
  const auto start = [&](std::int64_t side, std::int64_t kept) {
    std::int64_t margin = step.whole_number("padding");
    const std::int64_t lacking = kept - side - 2 * margin;
    if (lacking > 0 && !grows) {
      fail(ErrorCode::invalid_argument,
           "random_crop: {}x{} doesn't fit the picture, which is {}x{}; set pad_if_needed, or "
           "resize it first",
           size.width, size.height, own.width, own.height);
    }
    margin += std::max<std::int64_t>(lacking, 0);
    return static_cast<std::int32_t>(random.below(side + 2 * margin - kept + 1) - margin);
  };
  const std::int32_t x = start(own.width, size.width);
  return {x, start(own.height, size.height), size};
}

void lower_random_crop(const Step& step, Planner& planner) {
  crop_with_padding(step, per_item(step, drawn_window), neighbourhood(step, planner), planner);
}

}  // namespace

Operator define_random_crop() {
  return {
      .name = "random_crop",
      .summary = "Cuts a rectangle of a given size from a random place.",
      .details =
          "As in torchvision's RandomCrop, each place within the padded picture is as likely as "
          "the others. Its padding_mode of reflect is border=reflect101 here, symmetric is "
          "reflect, and edge is replicate.",
      .alpha = alpha_is_plain,
      .example = "random_crop(48, padding=4, pad_if_needed=true)",
      .parameters = with_constant_border(
          with_size({{"padding", Parameter::Kind::whole_number,
                      "The number of pixels that are first added on each side.", false, false, 0,
                      65536, Number(0)},
                     switch_parameter("pad_if_needed",
                                      "Whether a picture that is still too small gets what it "
                                      "lacks added on both sides. If false, it is refused.",
                                      false)})),
      .is_geometry = true,
      .is_random = true,
      .check = check_fill,
      .lower = lower_random_crop,
  };
}

}  // namespace detail

Pipeline random_crop(const Number& width, const std::optional<Number>& height,
                     const RandomCropOptions& options) {
  using detail::argument;
  return detail::bordered_step("random_crop",
                               {width, argument(height), argument(options.padding),
                                options.pad_if_needed ? 1 : 0, argument(options.color)},
                               options);
}

}  // namespace pixfuse
