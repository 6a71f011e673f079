#include "ops/random/shared/adjustments.hpp"

#include "ops/color/spaces.hpp"
#include "ops/convolution.hpp"

namespace pixfuse::detail {
namespace {

Real truncated(const Pixel& pixel, Real level) {
  return pixel.sample() == Sample::f32 ? level : round_down(level);
}

Real blended(const Pixel& pixel, Real level, Real other, Real factor) {
  return truncated(pixel, clamped(level * factor + other * (1 - factor), 0, pixel.white()));
}

Real gray_level(Pixel& pixel) {
  const Triple rgb = pixel.rgb_levels();
  return pixel.has_color() ? truncated(pixel, dot(rgb, {0.2989, 0.587, 0.114})) : rgb[0];
}

}  // namespace

void adjust_brightness(Real factor, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.change_levels(
      [&](Real v) { return truncated(pixel, clamped(v * factor, 0, pixel.white())); });
}

void adjust_contrast(Real factor, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.hold(pixel);
  const PictureId table = planner.tabulate({pixel.from_level(gray_level(pixel))},
                                           math::Statistic::mean, {math::Rule::narrow});
  const Real mean = planner.entry(table, 0, 0);
  pixel.change_levels([&](Real v) { return blended(pixel, v, mean, factor); });
}

void adjust_saturation(Real factor, Planner& planner) {
  Pixel& pixel = planner.pixel();
  const Real gray = gray_level(pixel);
  if (pixel.has_color())
    pixel.change_levels([&](Real v) { return blended(pixel, v, gray, factor); });
}

void adjust_sharpness(const Step& step, Real factor, Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.hold(pixel);
  const Pixel sharp = pixel;
  constexpr double side = 1.0 / 13;
  convolve_color(step, planner, {{{side, side, side, side, 5 * side, side, side, side, side}, 3}},
                 0, planner.sample());
  const auto is_inner = [&](Opcode place, Opcode size) {
    return (planner.position(place) > 0) * (planner.position(place) < planner.position(size) - 1);
  };
  const Real is_blended = is_inner(Opcode::x, Opcode::width) * is_inner(Opcode::y, Opcode::height);
  for (std::size_t c = 0; c < pixel.color.size(); ++c) {
    const Real own = pixel.level(sharp.color[c]);
    const Real moved = own + (pixel.level(pixel.color[c]) - own) * (1 - factor);
    pixel.color[c] = pixel.from_level(
        choose(is_blended, truncated(pixel, clamped(moved, 0, pixel.white())), own));
  }
}

void adjust_hue(Real turns, Planner& planner) {
  Pixel& pixel = planner.pixel();
  const auto [sixths, value, chroma] = hue_value_chroma(pixel.rgb_levels());
  if (pixel.has_color()) pixel.set_levels(rgb_from_hue(sixths + turns * 6, value, chroma));
}

void equalize_as_pillow(Planner& planner) {
  Pixel& pixel = planner.pixel();
  pixel.unpremultiply();
  planner.hold(pixel);
  Pixel bytes = pixel;
  bytes.convert(Sample::u8);
  const PictureId table =
      planner.tabulate(bytes.color, math::Statistic::histogram, {math::Rule::pillow_equalize, 256});
  for (int c = 0; c < std::ssize(bytes.color); ++c)
    bytes.color[c] = bytes.from_level(planner.entry(table, bytes.level(bytes.color[c]), c));
  bytes.convert_like(pixel);
  pixel.color = bytes.color;
}

}  // namespace pixfuse::detail
