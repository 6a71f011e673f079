#include <algorithm>

#include "base/integers.hpp"
#include "ops/reshaping.hpp"

namespace pixfuse {
namespace detail {
namespace {

void check_pad_to(const Step& step) {
  check_fill(step);
  if (!step.has("width") && !step.has("height") && !step.has("multiple"))
    fail(ErrorCode::invalid_pipeline,
         "pad_to: it needs a size or a multiple, as in pad_to(640, 640) or pad_to(multiple=32)");
}

Size padded_size(const Step& step, Size own) {
  const auto side = [&](std::string_view name, std::int64_t given) {
    const std::int64_t wanted = step.has(name) ? step.whole_number(name) : given;
    if (wanted < given && step.item->knows_sizes()) {
      fail(ErrorCode::invalid_argument,
           "pad_to: {} is {}, but the picture is already {}x{}; resize it first", name, wanted,
           own.width, own.height);
    }
    return static_cast<double>(round_up(std::max(wanted, given),
                                        step.has("multiple") ? step.whole_number("multiple") : 1));
  };
  return checked_size(step, side("width", own.width), side("height", own.height));
}

void lower_pad_to(const Step& step, Planner& planner) {
  const Padding padding = padding_of(step, planner, neighbourhood(step, planner));
  planner.reshape(per_item(step, [padding](const Step& own, Size picture) {
    return padded(padding, 0, 0, padded_size(own, picture));
  }));
}

}  // namespace

Operator define_pad_to() {
  return {
      .name = "pad_to",
      .summary = "Pads the picture at the right and the bottom, up to a size or a multiple.",
      .details =
          "The picture stays in the top left corner, so positions in it don't change. By default "
          "the new pixels are 0 in every channel. A picture that is larger than the size is "
          "refused.",
      .alpha =
          "Treated like any other channel. A color without alpha is opaque, and a color with alpha "
          "adds alpha to the picture.",
      .example = "pad_to(multiple=50)",
      .parameters = with_constant_border(
          {side_parameter("width", "The width to pad to, in pixels.", true),
           side_parameter("height", "The height to pad to, in pixels.", true),
           side_parameter("multiple",
                          "A number that both sides are then rounded up to a multiple of.",
                          false)}),
      .is_geometry = true,
      .check = check_pad_to,
      .lower = lower_pad_to,
  };
}

}  // namespace detail

Pipeline pad_to(const PadToOptions& options) {
  using detail::argument;
  return detail::bordered_step("pad_to",
                               {argument(options.width), argument(options.height),
                                argument(options.multiple), argument(options.color)},
                               options);
}

}  // namespace pixfuse
