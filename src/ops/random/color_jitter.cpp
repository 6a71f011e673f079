#include <numeric>

#include "ops/random/shared/adjustments.hpp"
#include "ops/random/shared/drawing.hpp"

namespace pixfuse {
namespace detail {
namespace {

constexpr std::array<std::string_view, 4> jittered{"brightness", "contrast", "saturation", "hue"};
constexpr int jittered_hue = 3;

void check_color_jitter(const Step& step) {
  if (std::ranges::none_of(jittered, [&](std::string_view name) { return step.has(name); }))
    fail(ErrorCode::invalid_pipeline,
         "color_jitter: it needs an amount, as in color_jitter(0.4, 0.4, 0.4, 0.1)");
  for (const std::string_view name : jittered) check_ranges(step, name);
}

// Whether an adjustment can change anything, as one that is given as 0 can't.
bool is_jittered(const Step& step, std::string_view name) {
  if (!step.has(name)) return false;
  const std::vector<Number>& ends = step.find<List>(name)->items;
  return ends.size() > 1 || !ends[0].is_constant() || ends[0].value() != 0;
}

// The adjustments in the item's order, as digits in base 5, lowest first. A digit is 1 more than
// an index into `jittered`.
int drawn_order(const Step& step) {
  std::array<int, jittered.size()> order{};
  std::iota(order.begin(), order.end(), 0);
  RandomStream random = step.draws();
  for (std::size_t i = 1; i < order.size(); ++i)
    std::swap(order[i], order[random.below(static_cast<std::int64_t>(i) + 1)]);
  int digits = 0;
  for (const int which : order) {
    if (is_jittered(step, jittered[which])) digits = 5 * digits + which + 1;
  }
  return digits;
}

double drawn_amount(const Step& step, int which) {
  const std::vector<double> ends = step.values(jittered[which]);
  RandomStream random = step.draws(1 + which);
  if (ends.size() == 2) return random.between(ends[0], ends[1]);
  if (which == jittered_hue) return random.between(-ends[0], ends[0]);
  return random.between(std::max(1 - ends[0], 0.0), 1 + ends[0]);
}

void lower_color_jitter(const Step& step, Planner& planner) {
  planner.pixel().require_picture();
  planner.pixel().unpremultiply();
  constexpr std::array adjust{adjust_brightness, adjust_contrast, adjust_saturation, adjust_hue};
  for (int digits = decide_case(step, planner); digits > 0; digits /= 5) {
    const int which = digits % 5 - 1;
    const Real amount = planner.number(
        per_item(step, [which](const Step& own) { return drawn_amount(own, which); }));
    planner.fenced([&] { adjust.at(which)(amount, planner); });
  }
}

Parameter jitter_parameter(std::string_view name, std::string_view help) {
  return {.name = name,
          .kind = Parameter::Kind::numbers,
          .help = help,
          .positional = true,
          .lowest = name == "hue" ? -0.5 : 0,
          .highest = name == "hue" ? 0.5 : 100,
          .counts = {1, 2}};
}

}  // namespace

Operator define_color_jitter() {
  return {
      .name = "color_jitter",
      .summary = "Changes brightness, contrast, saturation and hue at random, in a random order.",
      .details =
          "As in torchvision's ColorJitter, each amount is uniform within its range. One number x "
          "stands for the factors from 1 − x, but at least 0, to 1 + x, and for hue the turns from "
          "−x to x. Contrast turns about the picture's mean gray. Each change is within 1 of "
          "torchvision's.",
      .alpha = alpha_is_kept,
      .example = "color_jitter(0.4, 0.4, 0.4, 0.1)",
      .parameters =
          {jitter_parameter("brightness",
                            "How far the factor of brightness may lie from 1, or its range."),
           jitter_parameter("contrast",
                            "How far the factor of contrast may lie from 1, or its range."),
           jitter_parameter("saturation",
                            "How far the factor of saturation may lie from 1, or its range."),
           jitter_parameter("hue",
                            "The most that the hue turns either way, up to half a turn, or the "
                            "range of its turn.")},
      .is_random = true,
      .drawn_case = drawn_order,
      .check = check_color_jitter,
      .lower = lower_color_jitter,
  };
}

}  // namespace detail

Pipeline color_jitter(const ColorJitterOptions& options) {
  using detail::argument;
  return detail::single_step("color_jitter",
                             {argument(options.brightness), argument(options.contrast),
                              argument(options.saturation), argument(options.hue)});
}

}  // namespace pixfuse
