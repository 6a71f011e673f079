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
  const std::array ways{step.has("width") || step.has("height"), step.has("scale"),
                        step.has("short") || step.has("max")};
  require(std::ranges::count(ways, true) == 1,
          "it takes a width, a height or both, or else a scale, or else short, max or both, as in "
          "resize(width=512)");
  require(!step.has("scale") || has_unbound_numbers(step) || step.number("scale") > 0,
          "scale is 0; it must be above 0");
  require(fit == Fit::stretch || (step.has("width") && step.has("height")),
          "fit needs a width and a height");
  require(fit == Fit::letterbox || !step.has("color"), "color has no effect without fit=letterbox");
  require(step.choice<ResizeMatch>("match") == ResizeMatch::none ||
              (is_on(step, "antialias") && step.choice<Border>("border") == Border::replicate),
          "match=pillow has its own antialiasing and border, so those can't be chosen");
}

// The size of the whole picture at its new scale, before a cover crops it or a letterbox pads it.
Size scaled_size(const Step& step, Size whole) {
  const auto [width, height] = resized_sides(step, whole);
  // With fit=cover only the cropped part is computed, so the scaled size may exceed the limit on a
  // picture's size.
  if (step.item->knows_sizes() && std::max(width, height) <= max_side &&
      step.choice<Fit>("fit") == Fit::cover)
    return {static_cast<std::int32_t>(width), static_cast<std::int32_t>(height)};
  return checked_size(step, width, height);
}

// Returns `method` with its two axes filled in for a picture of the size `own`.
Resizing resizing_of(const Step& step, Resizing method, Size own) {
  const Size whole = unreduced_size(step, own);
  const Size scaled = scaled_size(step, whole);
  Size size = scaled;
  if (step.choice<Fit>("fit") == Fit::cover)
    size = checked_size(step, step.number("width"), step.number("height"));
  method.across = {whole.width, scaled.width, (scaled.width - size.width) / 2, size.width};
  method.down = {whole.height, scaled.height, (scaled.height - size.height) / 2, size.height};
  return after_reduction(step, method);
}

void add_resizing(const Step& step, const Resizing& method, const Neighbourhood& around,
                  Planner& planner) {
  planner.reshape(per_item(step, [=](const Step& own, Size picture) {
    return resized(own, resizing_of(own, method, picture), around);
  }));
}

// Adds one of Pillow's two passes, each of which scales one axis. `original` is the picture before
// the first pass.
void add_pillow_pass(const Step& step, const Resizing& method, PictureId original, bool is_down,
                     bool is_last, Planner& planner) {
  const auto pass = [=](const Step& own, Size picture) {
    Resizing one = resizing_of(own, method, picture);
    AxisScale& kept = is_down ? one.across : one.down;
    const std::int32_t side = is_last ? kept.count : kept.from;
    kept = {side, side, 0, side};
    Reshaping reshaping = resized(own, one, {});
    // Whether pixels stay square is a matter of both passes, so the last speaks for the two.
    const std::optional<Matrix3> to_source = reshaping.placement.to_source;
    reshaping.placement = is_last ? placement_of(resizing_of(own, method, picture)) : Placement{};
    reshaping.placement.to_source = to_source;
    return reshaping;
  };
  planner.reshape(per_item(step, pass), original);
}

// How Pillow's two passes are divided into stages.
enum class PillowStages { one, across_then_down, down_then_across };

PillowStages pillow_stages_for(const Step& step, Size picture) {
  const Size scaled = scaled_size(step, picture);
  const std::int64_t columns_lost = std::max(picture.width - scaled.width, 0);
  const auto match = step.choice<ResizeMatch>("match");
  if (match >= ResizeMatch::pillow13 && match <= ResizeMatch::transformers &&
      picture.height - scaled.height > 2 * columns_lost)
    return PillowStages::down_then_across;
  constexpr std::int64_t most_step = Resampling::most_step_of_both;
  return picture.width <= most_step * scaled.width && picture.height <= most_step * scaled.height
             ? PillowStages::one
             : PillowStages::across_then_down;
}

// Pillow premultiplies in 8 bits, rounds between its passes, and truncates as it divides by alpha.
void resize_as_pillow(const Step& step, const Resizing& method, bool weighted, Planner& planner) {
  if (method.sample != Sample::u8) {
    fail(ErrorCode::format_mismatch,
         "resize: match=pillow takes u8 samples, but these are {}; add the step convert(u8)",
         to_string(method.sample));
  }
  // Pillow only copies a picture that keeps its size.
  weighted = weighted && planner.decide(per_item(step, [](const Step& own, Size picture) {
    return scaled_size(own, picture) != picture ? 1 : 0;
  })) != 0;
  const auto stages =
      static_cast<PillowStages>(planner.decide(per_item(step, [](const Step& own, Size picture) {
        return static_cast<int>(pillow_stages_for(own, picture));
      })));
  Pixel& pixel = planner.pixel();
  if (weighted) pixel.premultiply();
  if (stages == PillowStages::one) {
    add_resizing(step, method, {}, planner);
  } else {
    const bool is_down_first = stages == PillowStages::down_then_across;
    const PictureId original = pixel.domain;
    add_pillow_pass(step, method, original, is_down_first, false, planner);
    add_pillow_pass(step, method, original, !is_down_first, true, planner);
  }
  if (!weighted) return;
  const Real alpha = pixel.level(*pixel.alpha);
  for (Value& value : pixel.color) {
    const Real level = pixel.level(value);
    value = pixel.from_level(choose(alpha, round_down(level * 255 / alpha), level));
  }
  pixel.premultiplied = false;
}

// Pads the resized picture to the requested size, for fit=letterbox.
void add_bars(const Step& step, Planner& planner) {
  const Padding bars = padding_of(step, planner, {.border = math::Edge::constant});
  planner.reshape(per_item(step, [bars](const Step& own, Size picture) {
    const Size box = box_of(own);
    return padded(bars, (box.width - picture.width) / 2, (box.height - picture.height) / 2,
                  checked_size(own, box.width, box.height));
  }));
}

void lower_resize(const Step& step, Planner& planner) {
  using Style = Resizing::Style;
  const Resizing method{{},
                        {},
                        step.choice<Interpolant>("filter"),
                        step.choice<ResizeMatch>("match") != ResizeMatch::none ? Style::pillow
                        : is_on(step, "antialias")                             ? Style::antialiased
                                                                               : Style::sampled,
                        planner.sample()};
  const Neighbourhood around = averaging(step, planner);
  if (method.style == Style::pillow && method.interpolant != Interpolant::nearest) {
    resize_as_pillow(step, method, around.weighted, planner);
  } else {
    add_resizing(step, method, around, planner);
  }
  if (step.choice<Fit>("fit") == Fit::letterbox) add_bars(step, planner);
}

std::vector<Parameter> resize_parameters() {
  std::vector<Parameter> parameters = with_border_and_alpha(
      {side_parameter("width", "The width to resize to, in pixels.", true),
       side_parameter("height", "The height to resize to, in pixels.", true),
       {"scale", Parameter::Kind::number,
        "The factor by which both sides are multiplied, in place of a width and a height.", false,
        false, 0},
       {.name = "filter",
        .kind = Parameter::Kind::choice,
        .help = "The resampling filter. area weights each input pixel by how much of it the "
                "output pixel covers. cubic has a = -0.5, and lanczos has three lobes.",
        .choices = {"linear", "nearest", "area", "cubic", "lanczos"}},
       switch_parameter("antialias",
                        "Whether the filter widens when the picture shrinks, to prevent "
                        "aliasing. If false, linear, cubic and lanczos are within 1 of "
                        "OpenCV's: cubic then has a = -0.75, and lanczos has four lobes.",
                        true),
       {.name = "fit",
        .kind = Parameter::Kind::choice,
        .help = "How the picture is fitted to the width and height. Every choice but stretch "
                "keeps the aspect ratio: contain fits inside both sides, cover fills both and "
                "crops about the centre, and letterbox fits inside and pads about the centre.",
        .choices = {"stretch", "contain", "cover", "letterbox"}},
       {.name = "color",
        .kind = Parameter::Kind::color,
        .help = "The colour of the bars that fit=letterbox adds. By default every channel, "
                "alpha included, is 0.",
        .counts = {1, 2, 3, 4}},
       {.name = "match",
        .kind = Parameter::Kind::choice,
        .help = "Which library's resize to reproduce exactly. pillow gives the same bytes as "
                "Pillow, alpha included; it needs 8-bit samples, and treats area "
                "as Pillow's BOX. pillow13 matches Pillow from release 13 on, which resizes "
                "vertically first when it removes more than twice as many rows as columns. "
                "torchvision and transformers are pillow13 with that library's rounding of the "
                "size, and so match its resize of a Pillow image. With _pillow12, they match it on "
                "Pillow 12 or older.",
        .choices = resize_match_names()}});
  parameters.push_back(side_parameter(
      "short", "The length to give the shorter side, in pixels. The other keeps the aspect ratio.",
      false));
  parameters.push_back(side_parameter(
      "max",
      "The most that the longer side may have with short, or without short the length to give it.",
      false));
  return parameters;
}

}  // namespace

Operator define_resize() {
  return {
      .name = "resize",
      .summary = "Changes the picture's size.",
      .details =
          "Give a width, a height or both; or a scale; or short, max or both. If only one side is "
          "given, the other "
          "keeps the aspect ratio; it is rounded, and is at least 1. Pixel centres lie at "
          "half-integer coordinates. The result is within 1 of a float64 computation for 8-bit "
          "samples, and within 1/16384 of full scale for deeper ones. nearest picks the same "
          "pixels as exact arithmetic would.",
      .alpha = alpha_weights_color,
      .example = "resize(64, filter=lanczos)",
      .parameters = resize_parameters(),
      .is_geometry = true,
      .check = check_resize,
      .lower = lower_resize,
  };
}

}  // namespace detail

Pipeline resize(const ResizeOptions& options) {
  using detail::argument;
  return detail::single_step(
      "resize",
      {argument(options.width), argument(options.height), argument(options.scale),
       static_cast<int>(options.filter), options.antialias ? 0 : 1, static_cast<int>(options.fit),
       argument(options.color), static_cast<int>(options.match), static_cast<int>(options.border),
       argument(options.value), static_cast<int>(options.alpha), argument(options.short_side),
       argument(options.max)});
}

}  // namespace pixfuse
