#include <algorithm>

#include "ops/reshaping.hpp"
#include "plan/resizing.hpp"

namespace pixfuse {
namespace detail {
namespace {

void check_resize(const Step& step) {
  check_border(step);
  const auto require = [](bool holds, std::string_view rule) {
    if (!holds) fail(ErrorCode::invalid_pipeline, "resize: {}", rule);
  };
  const Fit fit = step.choice<Fit>("fit");
  require(step.has("scale") != (step.has("width") || step.has("height")),
          "it takes a width, a height or both, or else a scale, as in resize(width=512)");
  const auto* const scale = step.find<Number>("scale");
  require(scale == nullptr || scale->is_named() || scale->value() > 0,
          "scale is 0; it must be above 0");
  require(fit == Fit::stretch || (step.has("width") && step.has("height")),
          "fit needs a width and a height");
  require(fit == Fit::letterbox || !step.has("color"), "color has no effect without fit=letterbox");
  require(step.choice<ResizeMatch>("match") == ResizeMatch::none ||
              (is_on(step, "antialias") && step.choice<Border>("border") == Border::replicate),
          "match=pillow has its own antialiasing and border, so those can't be chosen");
}

Size scaled_size(const Step& step, Planner& planner, Size own) {
  const auto [width, height] = resized_sides(step, own);
  // Only a part of a cover is made.
  if (step.choice<Fit>("fit") == Fit::cover && planner.knows_sizes() &&
      std::max(width, height) <= max_side)
    return {static_cast<std::int32_t>(width), static_cast<std::int32_t>(height)};
  return checked_size(step, planner, width, height);
}

// Pillow premultiplies in 8 bits, rounds between its passes, and truncates as it divides by alpha.
void resize_as_pillow(const Resizing& whole, ResizeMatch match, bool weighted, Planner& planner) {
  if (whole.sample != Sample::u8) {
    fail(ErrorCode::format_mismatch,
         "resize: match=pillow takes u8 samples, but these are {}; add the step convert(u8)",
         to_string(whole.sample));
  }
  Pixel& pixel = planner.pixel();
  if (weighted) pixel.premultiply();
  const auto kept = [](std::int32_t side) { return AxisScale{side, side, 0, side}; };
  const auto pass = [&](const AxisScale& across, const AxisScale& down) {
    planner.reshape(resampling_for({across, down, whole.interpolant, whole.style, whole.sample}),
                    {across.count, down.count});
  };
  const std::int64_t rows_lost = whole.down.from - whole.down.to;
  const std::int64_t columns_lost = whole.across.from - whole.across.to;
  if (match == ResizeMatch::pillow13 && rows_lost > std::max<std::int64_t>(2 * columns_lost, 0)) {
    pass(kept(whole.across.from), whole.down);
    pass(whole.across, kept(whole.down.count));
  } else {
    pass(whole.across, kept(whole.down.from));
    pass(kept(whole.across.count), whole.down);
  }
  if (!weighted) return;
  const Real alpha = pixel.level(*pixel.alpha);
  for (Value& value : pixel.color) {
    const Real level = pixel.level(value);
    value = pixel.from_level(choose(alpha, round_down(level * 255 / alpha), level));
  }
  pixel.premultiplied = false;
}

void lower_resize(const Step& step, Planner& planner) {
  const Size own = unreduced_size(step, planner);
  const Size box = box_of(step);
  const Size scaled = scaled_size(step, planner, own);
  const Fit fit = step.choice<Fit>("fit");
  const Size size = fit == Fit::cover ? checked_size(step, planner, box.width, box.height) : scaled;
  using Style = Resizing::Style;
  const Resizing resizing{
      {own.width, scaled.width, (scaled.width - size.width) / 2, size.width},
      {own.height, scaled.height, (scaled.height - size.height) / 2, size.height},
      step.choice<Interpolant>("filter"),
      step.choice<ResizeMatch>("match") != ResizeMatch::none ? Style::pillow
      : is_on(step, "antialias")                             ? Style::antialiased
                                                             : Style::sampled,
      planner.sample()};
  const Neighbourhood around = averaging(step, planner);
  if (resizing.interpolant == Interpolant::nearest) {
    planner.reshape(nearest_resize_for(resizing), size);
  } else if (resizing.style == Style::pillow) {
    // Pillow only copies a picture that keeps its size.
    resize_as_pillow(resizing, step.choice<ResizeMatch>("match"), around.weighted && scaled != own,
                     planner);
  } else if (fit == Fit::stretch && box.width > 0 && box.height > 0 && !step.reduction) {
    planner.stretch(around, resizing);
  } else {
    planner.reshape(within(around, resampling_for(after_reduction(step, resizing))), size);
  }
  note_resizing(planner, own, scaled);
  if (size != scaled) planner.pixel().outcome.placement.shows_whole_input = false;
  if (fit != Fit::letterbox) return;
  add_padding(step, planner, {.border = math::Edge::constant}, (box.width - size.width) / 2,
              (box.height - size.height) / 2, checked_size(step, planner, box.width, box.height));
}

}  // namespace

Operator define_resize() {
  return {
      .name = "resize",
      .summary = "Changes the picture's size.",
      .details =
          "With one side, the other keeps the shape, rounded, and is at least 1. Pixels' centres "
          "lie at halves. The result is within 1 of float64 at 8 bits, and within 1/16384 of full "
          "scale deeper; nearest picks what exact fractions pick.",
      .alpha = alpha_weights_color,
      .example = "resize(64, filter=lanczos)",
      .parameters = with_border_and_alpha(
          {side_parameter("width", "The result's.", true),
           side_parameter("height", "The same.", true),
           {"scale", Parameter::Kind::number, "What both sides are multiplied by.", false, false,
            0},
           {.name = "filter",
            .kind = Parameter::Kind::choice,
            .help = "area weights each pixel by how much of it is covered. The cubic has a = -0.5, "
                    "and lanczos three lobes.",
            .choices = {"linear", "nearest", "area", "cubic", "lanczos"}},
           switch_parameter(
               "antialias",
               "Whether the filter widens as the picture shrinks. If not, linear, cubic and "
               "lanczos are within 1 of OpenCV's: the cubic has a = -0.75, and lanczos four lobes.",
               true),
           {.name = "fit",
            .kind = Parameter::Kind::choice,
            .help =
                "All but stretch keep the shape. contain stays within both sides; cover fills "
                "them, and crops about the centre; letterbox contains, and pads about the centre.",
            .choices = {"stretch", "contain", "cover", "letterbox"}},
           {.name = "color",
            .kind = Parameter::Kind::color,
            .help = "Of a letterbox's bars; by default 0 in every channel, alpha too.",
            .counts = {1, 2, 3, 4}},
           {.name = "match",
            .kind = Parameter::Kind::choice,
            .help = "pillow gives the bytes of Pillow's resize, alpha too, for 8-bit samples, in "
                    "two passes. area is then its BOX. From release 13, Pillow goes down first "
                    "where it takes away over twice as many rows as columns, and so does pillow13.",
            .choices = {"none", "pillow", "pillow13"}}}),
      .is_geometry = true,
      .check = check_resize,
      .lower = lower_resize,
  };
}

}  // namespace detail

Pipeline resize(const ResizeOptions& options) {
  using detail::argument;
  return detail::bordered_step(
      "resize",
      {argument(options.width), argument(options.height), argument(options.scale),
       static_cast<int>(options.filter), options.antialias ? 0 : 1, static_cast<int>(options.fit),
       argument(options.color), static_cast<int>(options.match)},
      options);
}

}  // namespace pixfuse
